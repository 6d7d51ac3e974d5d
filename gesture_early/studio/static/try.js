// The Try view. Sends pointer input to the server's recognizer, and annotates the strokes with its events.

import { measureCompletion, renderAnnotation } from "./annotations.js";
import { fetchJson, onOverviewChange, overview } from "./client.js";
import { createElement, formatPercent, getById, renderLabel } from "./dom.js";
import { Pad } from "./pad.js";

const CANDIDATE_ROWS = 4;
const MAX_HISTORY_ROWS = 100;
const TRAIL_MS = 8000;

const pad = new Pad(getById("try-pad"));
const stream = crypto.randomUUID();
let inputQueue = [];
let isSending = false;
let annotations = [];
let isIdle = true;

pad.onFirstPointerDown = () => {
  // Keep undecided strokes, because this may be the gesture's next stroke.
  const previous = annotations.at(-1);
  const isDecided = previous?.end && !previous.end.late && previous.end.t >= pad.strokes.at(-1)?.[0][2];
  if (!(isIdle || isDecided)) return;
  clearPad();
  showPrediction("Watching…", "", "muted");
};
pad.onInput = (...input) => {
  isIdle = false;
  sendInput(input);
};
pad.onTick = (t) => {
  isIdle = !pad.hasActivePointer;
  sendInput(["tick", 0, 0, t, 0]);
};
pad.renderOverlay = () => {
  if (pad.hasActivePointer) trimTrail();
  const rendered = annotations.flatMap((annotation) => renderAnnotation(pad.strokes, annotation, getById("try-pad")));
  getById("callouts").replaceChildren(...rendered.map(({ callout }) => callout));
  return rendered.flatMap(({ shapes }) => shapes);
};

function clearPad() {
  annotations = [];
  pad.clear();
}

/** Drops points older than TRAIL_MS, so that a long stroke does not fill the pad or slow the page. */
function trimTrail() {
  const cutoffTime = performance.now() - TRAIL_MS;
  pad.discardStrokesBefore(cutoffTime);
  for (const points of pad.strokes) while (points.length > 1 && points[0][2] < cutoffTime) points.shift();
  annotations = annotations.filter(({ commit, end }) => !end || commit.t >= cutoffTime);
}

/** Queues `input`. Only one request is in flight, to preserve order; queued inputs are batched in the next. */
async function sendInput(input) {
  inputQueue.push(input);
  if (isSending) return;
  isSending = true;
  try {
    while (inputQueue.length) {
      const inputs = inputQueue;
      inputQueue = [];
      const { events, candidates } = await fetchJson("try", { stream, inputs });
      events.forEach(handleEvent);
      // There are no candidates between gestures, so keep showing the previous ones.
      if (candidates.length && !annotations.at(-1)?.end) showCandidates(candidates);
      if (isIdle && !inputQueue.length && !annotations.length && pad.strokes.length) {
        showPrediction("No gesture", "An app would hear nothing.", "muted");
      }
    }
  } finally {
    inputQueue = [];
    isSending = false;
  }
}

function handleEvent(event) {
  const previous = annotations.at(-1);
  if (event.type === "commit") {
    if (previous?.end) {
      // An end event can arrive after the next gesture has started.
      previous.end.t = Math.min(previous.end.t, event.start);
      pad.discardStrokesBefore(previous.end.t);
    }
    annotations.push({ commit: event });
  } else if (previous) previous.end = event;
  const annotation = annotations.at(-1);
  if (annotation) showPrediction(renderLabel(event.label), describeAnnotation(annotation), event.outcome ?? "committed");
  // The network's candidates never include an enrolled gesture.
  if (overview.model.gestures.some(({ label, is_enrolled }) => is_enrolled && label === event.label)) {
    showCandidates([[event.label, event.confidence]]);
  }
  const kind = event.outcome ?? event.type;
  const row = createElement("li", {}, createElement("span", { className: `kind ${kind}` }, kind), renderLabel(event.label));
  row.append(createElement("span", { className: "metric" }, event.late ? "late, " : "", formatPercent(event.confidence)));
  getById("history").replaceChildren(row, ...[...getById("history").children].slice(0, MAX_HISTORY_ROWS - 1));
  pad.redraw();
}

function describeAnnotation(annotation) {
  const { commit, end } = annotation;
  if (!end) return `Named already, ${formatPercent(commit.confidence)} sure.`;
  if (end.outcome === "cancelled") return "Cancelled: the ink did not go on that way. An app would undo it.";
  if (end.outcome === "revised") return `Revised: it began like “${commit.label}”.`;
  if (end.late) return "Named late: only the next ink showed that it was whole.";
  const completion = measureCompletion(pad.strokes, annotation);
  return completion < 0.995 ? `Named after ${formatPercent(completion)} of the ink.` : "Named as it ended.";
}

function showPrediction(title, note, className) {
  getById("prediction").className = className;
  getById("prediction-label").replaceChildren(title);
  getById("prediction-note").textContent = note;
}

function showCandidates(candidates) {
  const rows = Array.from({ length: CANDIDATE_ROWS }, (_, i) => {
    const [label, probability] = candidates[i] ?? ["", 0];
    const metric = createElement("span", { className: "metric" }, label && formatPercent(probability));
    const row = createElement("li", {}, renderLabel(label), metric);
    row.style.setProperty("--probability", probability);
    return row;
  });
  getById("candidates").replaceChildren(...rows);
}

onOverviewChange(() => {
  pad.idleMs = overview.model.idle_ms ?? pad.idleMs;
  getById("try-pad").classList.toggle("disabled", Boolean(overview.model.error));
});

/** Ends any open gesture and clears the pad, before its content is replaced. */
export function resetPreview() {
  if (pad.strokes.length) pad.tick(performance.now() + pad.idleMs);
  clearPad();
  showPrediction("Ready", "Draw to see it named.", "muted");
  showCandidates([]);
}

resetPreview();
