// Lists the model's gestures, and shows a size guide on the pad.

import { onOverviewChange, overview } from "./client.js";
import { createElement, formatCount, getById, renderLabel, updateList } from "./dom.js";
import { renderThumbnail } from "./strokes.js";
import { resetPreview } from "./try.js";

const [MIN_SCALE, MAX_SCALE] = [0.6, 2];
const roundToTens = (px) => 10 * Math.round(px / 10);

/** The label of the gesture shown on the pad as a tracing guide, if any. */
let guideLabel;

function renderGestureTile({ label, is_enrolled, thumbnail: strokes, finger_count }) {
  const caption = renderLabel(label);
  caption.replaceChildren(...label.split(/(?<=_)/).flatMap((word) => [word, createElement("wbr")]));
  const tags = [finger_count > 1 && `${finger_count} fingers`, is_enrolled && "taught"].filter(Boolean).join(", ");
  const onclick = () => {
    guideLabel = guideLabel === label ? undefined : label;
    resetPreview();
    showModelGestures();
    getById("try-pad").scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const button = createElement("button", { ariaPressed: String(label === guideLabel), onclick }, renderThumbnail(strokes), caption);
  if (tags) button.append(createElement("small", {}, tags));
  return createElement("li", { className: is_enrolled ? "enrolled" : "" }, button);
}

function showGuide(gestures) {
  const gesture = gestures.find(({ label, size_px }) => label === guideLabel && size_px !== undefined);
  const sizes = gestures.map(({ size_px }) => size_px).filter((size) => size > overview.dot_size_px);
  const size = gesture?.size_px ?? sizes.sort((a, b) => a - b)[sizes.length >> 1] ?? 0;
  const guide = gesture ? renderThumbnail(gesture.thumbnail) : createElement("div", { hidden: !size });
  const side = gesture ? guide.viewBox.baseVal.width : size;
  Object.assign(guide.style, { width: `${side}px`, height: `${side}px` });
  getById("guide").replaceChildren(guide);
  getById("try-prompt").replaceChildren(...(gesture ? ["Trace ", renderLabel(guideLabel)] : ["Draw a gesture"]));
  const hints = [
    gesture?.finger_count > 1 && `It takes ${gesture.finger_count} fingers at once, on a touch screen.`,
    size > overview.dot_size_px && `About this size: ${roundToTens(MIN_SCALE * size)} to ${roundToTens(MAX_SCALE * size)} px across.`,
  ];
  getById("try-hint").textContent = hints.filter(Boolean).join(" ");
}

function showModelGestures() {
  const { is_bundled, gestures } = overview.model;
  updateList(getById("model-gestures"), gestures.map(renderGestureTile));
  showGuide(gestures);
  const enrolledCount = gestures.filter(({ is_enrolled }) => is_enrolled).length;
  const countText = formatCount(gestures.length - enrolledCount, "gesture") + (enrolledCount ? `, and ${enrolledCount} taught` : "");
  getById("model-name").textContent = `${is_bundled ? "The bundled model" : "Your model"} knows ${countText}`;
  const isModelStale = overview.needs_training && overview.gestures.some(({ count }) => count);
  const [href, text] = isModelStale ? ["#train", "Train to take in your changes"] : ["#record", "Record your own"];
  updateList(getById("model-note"), isModelStale || is_bundled ? [createElement("a", { href }, text)] : []);
}

onOverviewChange(showModelGestures);
