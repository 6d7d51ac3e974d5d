// Renders the selected gesture's drawings as tiles, and the save status on the pad.

import { postAndRefresh } from "./client.js";
import { createElement, getById, updateList } from "./dom.js";
import { discardDrawing, getUnsavedDrawings } from "./outbox.js";
import { renderThumbnail } from "./strokes.js";

export function showSaveStatus(className, ...parts) {
  getById("saved").replaceChildren(createElement("p", { className }, ...parts));
}

export const clearSaveStatus = () => getById("saved").replaceChildren();

/** Shows a saved drawing's warning with its actions. The drawing is kept by default. */
export function showSampleWarning({ file, warning }, onDelete) {
  const renderActionButton = (text, action) => {
    const onclick = () => {
      clearSaveStatus();
      getById("record-pad").focus({ preventScroll: true });
      return action?.();
    };
    return createElement("button", { onclick }, text);
  };
  const isDot = warning.kind === "dot";
  const buttons = [renderActionButton("Delete it", () => onDelete(file)), renderActionButton("Keep it")];
  if (!isDot) buttons.unshift(renderActionButton(`Split into ${warning.count}`, () => postAndRefresh("ink/split", { file })));
  const text = isDot
    ? "Saved, but it is only a dot. Was it a stray click?"
    : `Saved as one sample, but it looks like ${warning.count} drawings.`;
  showSaveStatus("warning", text, createElement("span", {}, ...buttons));
}

function renderDeleteButton(value, onclick) {
  return createElement("button", { className: "remove", ariaLabel: "Delete this drawing", value, onclick }, "×");
}

function renderSavedTile(sample, onDelete) {
  const tile = createElement(
    "li",
    { className: sample.warning ? "has-warning" : "" },
    renderThumbnail(sample.thumbnail),
    createElement("small", {}, sample.number),
  );
  if (!sample.is_editable) return tile;
  tile.append(renderDeleteButton(sample.file, () => onDelete(sample.file)));
  if (sample.warning) {
    const onclick = () => {
      showSampleWarning(sample, onDelete);
      getById("saved").querySelector("button").focus();
    };
    tile.append(createElement("button", { className: "show-warning", ariaLabel: "Why this drawing is in doubt", onclick }, "?"));
  }
  return tile;
}

/** Renders the unsaved drawings of `label`, then `samples`. `onDelete` receives a sample's file. */
export function showSamples(label, samples, onDelete) {
  const renderUnsavedTile = (drawing) => {
    const discardTile = () => {
      discardDrawing(drawing);
      showSamples(label, samples, onDelete);
    };
    return createElement("li", { className: "unsaved" }, renderThumbnail(drawing.strokes), renderDeleteButton(drawing.key, discardTile));
  };
  const unsavedDrawings = getUnsavedDrawings().filter((drawing) => drawing.label === label);
  updateList(getById("samples"), [...unsavedDrawings.reverse().map(renderUnsavedTile), ...samples.map((sample) => renderSavedTile(sample, onDelete))]);
}
