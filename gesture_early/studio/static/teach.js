// Enrollment (the Teach button): adds a gesture from one drawing, and shows the result in a card.

import { fetchJson, overview, postAndRefresh } from "./client.js";
import { createElement, formatCount, getById, onSubmit, renderLabel } from "./dom.js";
import { showDialog, showToast } from "./messages.js";
import { discardDrawing, enqueueDrawing, onSendResult } from "./outbox.js";
import { Pad } from "./pad.js";
import { measureBoxSize, renderThumbnail } from "./strokes.js";
import { resetPreview } from "./try.js";

const IDLE_TIMEOUT_MS = 2000;

const pad = new Pad(getById("teach-pad"));
const nameField = getById("teach").elements.label;
/** The label being enrolled, or null. */
let enrollingLabel = null;

pad.idleMs = IDLE_TIMEOUT_MS;
pad.onDrawing = async (strokes) => {
  const label = enrollingLabel;
  if (measureBoxSize(strokes.slice(0, 1)) < overview.dot_size_px && !(await confirmDot(strokes))) return;
  setEnrollingLabel(null);
  getById("teach").reset();
  showEnrollment({ label, strokes }, "Learning ", []);
  await enqueueDrawing("teach", label, strokes);
};

function confirmDot(strokes) {
  const description = strokes.length > 1 ? "The drawing begins with a dot" : "That was only a dot";
  return showDialog(`${description}, which may be a stray click.`, { yes: "Teach it as it is", no: "Draw again" });
}

function setEnrollingLabel(label) {
  enrollingLabel = label;
  pad.clear();
  resetPreview();
  getById("try-pad").hidden = label !== null;
  getById("teach-pad").hidden = label === null;
  if (label === null) return;
  getById("teach-prompt").replaceChildren("Draw ", renderLabel(label), " once");
  getById("teach-pad").focus({ preventScroll: true });
  getById("teach-pad").scrollIntoView({ block: "nearest" });
}

function cancelEnrollment() {
  setEnrollingLabel(null);
  nameField.focus();
}

/** Shows the enrollment card. `checks` is an array of [className, message]. */
function showEnrollment({ label, strokes }, titlePrefix, checks, undo) {
  getById("enrollment").hidden = false;
  getById("enrollment-thumbnail").replaceChildren(renderThumbnail(strokes));
  getById("enrollment-title").replaceChildren(titlePrefix, renderLabel(label));
  getById("enrollment-checks").replaceChildren(...checks.map(([className, text]) => createElement("li", { className }, text)));
  getById("undo-enrollment").hidden = !undo;
  getById("undo-enrollment").onclick = async () => {
    await undo();
    getById("enrollment").hidden = true;
    getById("teach").querySelector("button").focus({ preventScroll: true });
    showToast(`Took back that drawing of “${label}”.`);
  };
  if (document.activeElement === document.body || !document.activeElement.checkVisibility()) {
    getById("enrollment").focus({ preventScroll: true });
  }
}

function describeEnrollment({ is_recognised, shadowed_labels }, strokes) {
  const strokeCountText = formatCount(strokes.length, "stroke");
  const checks = [
    is_recognised
      ? ["good", `This drawing, of ${strokeCountText}, is now recognised. Try it.`]
      : ["bad", `This drawing, of ${strokeCountText}, is not recognised. Undo it and draw it more distinctly, or train.`],
  ];
  const names = shadowed_labels.map((label) => `“${label}”`).join(" and ");
  if (names) checks.push(["bad", `It is so like ${names} that it takes that gesture over. Undo it to keep ${names}.`]);
  return checks;
}

/** Reverts an enrollment: its sample, its gesture if that was new, and the includes_builtin setting. */
async function undoEnrollment({ file, label }, previousOverview) {
  const getSampleCount = (state) => state.gestures.find((gesture) => gesture.label === label)?.count;
  const isOnlySample = getSampleCount(previousOverview) === undefined && getSampleCount(overview) === 1;
  await (isOnlySample ? fetchJson("gestures/delete", { label }) : fetchJson("ink/delete", { file }));
  await postAndRefresh("builtin", { include: previousOverview.includes_builtin && overview.includes_builtin });
}

onSendResult("teach", (drawing, { response: result, error }) => {
  if (error) {
    const retryNote = error.status ? "" : " The drawing is kept, and will be taught when it is back.";
    showEnrollment(drawing, "Not yet learnt: ", [["bad", error.message + retryNote]], () => discardDrawing(drawing));
  } else if (result) {
    const previousOverview = overview;
    showEnrollment(drawing, "Learnt ", describeEnrollment(result, drawing.strokes), () => undoEnrollment(result, previousOverview));
  } else showEnrollment(drawing, "Learnt ", []);
});

onSubmit(getById("teach"), (name) => setEnrollingLabel(name.trim() || null));
getById("stop-teaching").onclick = cancelEnrollment;
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && enrollingLabel !== null && !getById("dialog").open) cancelEnrollment();
});
addEventListener("pagehide", () => pad.finishDrawing());
addEventListener("hashchange", () => {
  getById("enrollment").hidden = true; // changes in other views can make it stale
  pad.finishDrawing();
  if (!getById("dialog").open) setEnrollingLabel(null);
});
