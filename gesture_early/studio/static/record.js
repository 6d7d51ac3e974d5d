// The Record view: adds gestures, and records samples and background.

import { fetchJson, loadTabState, onOverviewChange, overview, postAndRefresh, refreshOverview, saveTabState } from "./client.js";
import { createElement, formatCount, getById, onSubmit, renderLabel, updateList } from "./dom.js";
import { showDialog, showToast } from "./messages.js";
import { enqueueDrawing, onSendResult } from "./outbox.js";
import { Pad } from "./pad.js";
import { clearSaveStatus, showSamples, showSampleWarning, showSaveStatus } from "./samples.js";
import { renderThumbnail } from "./strokes.js";
import { postWithMergePrompt, restoreDeletion } from "./trash.js";

const PAGE_SIZE = 60;
const BACKGROUND = null;
const BACKGROUND_THUMBNAIL = [Array.from({ length: 60 }, (_, i) => [2 * i + 22 * Math.cos(i / 3), 34 * Math.sin(i / 3.4)])];

const pad = new Pad(getById("record-pad"));
/** The label that new drawings get: a string, BACKGROUND, or undefined. Only user actions change it. */
let selectedLabel;
let samples = [];
let visibleCount = PAGE_SIZE;
/** The file of the last saved drawing, until its tile is rendered. */
let latestFile;

pad.onFirstPointerDown = clearSaveStatus;
pad.onDrawing = (strokes) => enqueueDrawing("ink/add", selectedLabel, strokes);

onSendResult("ink/add", (drawing, { response: file, error }) => {
  latestFile = file;
  if (!error) return showSaveStatus("good", "Saved", ...(drawing.label === selectedLabel ? [] : [" as ", renderLabel(drawing.label ?? "background")]));
  showSaveStatus("bad", `Not saved yet. ${error.message}`);
  showSamples(selectedLabel, samples, deleteDrawing);
});

/** Selects a gesture immediately, even if the server is unreachable. */
function selectGesture(label) {
  saveTabState("selectedLabel", label);
  return showRecordView();
}

/** Selects a gesture that is not in the overview yet. */
async function selectNewGesture(label) {
  saveTabState("selectedLabel", label);
  await refreshOverview();
}

const getSelectedButton = () => getById("gestures").querySelector('[aria-pressed="true"]');
const focusGestures = () => (getSelectedButton() ?? getById("gestures").querySelector("button")).focus({ preventScroll: true });

async function deleteWithUndo(path, body, message) {
  const deletion = await postAndRefresh(path, body);
  const undo = async () => {
    const label = await restoreDeletion(deletion);
    if (selectedLabel === undefined) await selectGesture(label);
    focusGestures();
  };
  showToast(message, { undo });
}

function deleteDrawing(file) {
  clearSaveStatus();
  return deleteWithUndo("ink/delete", { file }, "Drawing deleted.");
}

function renderGestureRow({ label, count, thumbnail: strokes }) {
  const isBackground = label === BACKGROUND;
  const progressDots = Array.from({ length: overview.recommended_sample_count }, (_, i) => createElement("i", { className: i < count ? "full" : "" }));
  const button = createElement(
    "button",
    { ariaPressed: String(label === selectedLabel), onclick: () => selectGesture(label) },
    renderThumbnail(strokes),
    createElement("span", { className: "name" }, isBackground ? "Background" : renderLabel(label)),
    createElement("span", { className: "count" }, ...(isBackground ? [] : progressDots), formatCount(count, isBackground ? "drawing" : "sample")),
  );
  return createElement("li", { className: isBackground ? "background" : "" }, button);
}

/** Returns [title nodes, hint text] for the pad, given the selected gesture's sample count. */
function getInstructions(count) {
  const recommendedCount = overview.recommended_sample_count;
  if (selectedLabel === BACKGROUND) return [["Draw what is no gesture"], "Scroll, scribble, wander: whatever the model should stay silent on."];
  if (selectedLabel === undefined) {
    if (overview.gestures.length) return [["Choose a gesture"], "Pick one from the list, or name a new one."];
    return [["Name your first gesture"], `Then draw it here ${recommendedCount} times.`];
  }
  const title = ["Draw ", renderLabel(selectedLabel)];
  if (!count) return [title, `${recommendedCount} times, at the size it will have in use. Wait for “Saved” after each.`];
  return [title, count < recommendedCount ? `${recommendedCount - count} more to go.` : "That is enough. Go on to another gesture, or to Train."];
}

async function showRecordView() {
  const rows = [...overview.gestures, { label: BACKGROUND, count: overview.background_count, thumbnail: BACKGROUND_THUMBNAIL }];
  const row = rows.find(({ label }) => label === loadTabState("selectedLabel"));
  const label = row?.label;
  const hasSelectionChanged = label !== selectedLabel;
  if (hasSelectionChanged) {
    pad.finishDrawing(); // saves it under the previous label
    clearSaveStatus();
    [selectedLabel, samples, visibleCount] = [label, [], PAGE_SIZE];
  }
  const [prompt, hint] = getInstructions(row?.count);
  updateList(getById("gestures"), rows.map(renderGestureRow));
  scrollToSelection();
  getById("record-prompt").replaceChildren(...prompt);
  getById("record-hint").textContent = hint;
  getById("record-pad").classList.toggle("disabled", !row);
  getById("samples-card").hidden = !row;
  if (!row) return;
  getById("samples-title").replaceChildren(label === BACKGROUND ? "Background" : renderLabel(label));
  getById("rename").hidden = getById("delete-gesture").hidden = label === BACKGROUND;
  getById("more").hidden = row.count <= visibleCount;
  if (hasSelectionChanged) showSamples(label, samples, deleteDrawing);
  await loadSamples(label);
}

/** Scrolls only the list, because the page must not move while the user is drawing. */
function scrollToSelection() {
  const [list, item] = [getById("gestures"), getSelectedButton()?.parentElement];
  if (!item) return;
  const clampScroll = (offset, start, size, viewportSize) => Math.min(start, Math.max(offset, start + size - viewportSize));
  list.scrollLeft = clampScroll(list.scrollLeft, item.offsetLeft, item.offsetWidth, list.clientWidth);
  list.scrollTop = clampScroll(list.scrollTop, item.offsetTop, item.offsetHeight, list.clientHeight);
}

async function loadSamples(label) {
  const fetchedSamples = await fetchJson("ink/list", { label, count: visibleCount });
  if (label !== selectedLabel) return;
  samples = fetchedSamples;
  showSamples(label, samples, deleteDrawing);
  const latest = samples.find(({ file }) => file === latestFile);
  if (latest?.warning) showSampleWarning(latest, deleteDrawing);
  if (latest) latestFile = undefined;
}

onOverviewChange(showRecordView);

onSubmit(getById("add-gesture"), async (name) => {
  const label = await fetchJson("gestures/add", { name });
  getById("add-gesture").reset();
  await selectNewGesture(label);
});
getById("rename").onclick = async () => {
  const label = selectedLabel;
  await pad.finishDrawing();
  const name = await showDialog(`Rename “${label}” to`, { yes: "Rename", text: label });
  const newLabel = name === null ? undefined : await postWithMergePrompt("gestures/rename", { label, name });
  if (newLabel !== undefined) await selectNewGesture(newLabel);
};
getById("delete-gesture").onclick = async () => {
  const label = selectedLabel;
  await pad.finishDrawing();
  await deleteWithUndo("gestures/delete", { label }, `Deleted “${label}”.`);
  focusGestures();
};
getById("more").onclick = () => {
  visibleCount += PAGE_SIZE;
  getById("samples").focus({ preventScroll: true });
  return showRecordView();
};

getById("idle-timeout").value = localStorage.getItem("pause") ?? getById("idle-timeout").value;
getById("idle-timeout").onchange = () => {
  pad.idleMs = Number(getById("idle-timeout").value);
  localStorage.setItem("pause", getById("idle-timeout").value);
};
getById("idle-timeout").onchange();
addEventListener("hashchange", () => pad.finishDrawing());
addEventListener("pagehide", () => pad.finishDrawing());
