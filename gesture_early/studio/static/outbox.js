// Queues drawings until the server acknowledges them. The queue is in localStorage, so it survives a reload. Each
// entry keeps the project directory and the label that were current when it was drawn.

import { ApiError, fetchJson, onOverviewChange, overview, refreshOverview } from "./client.js";

const STORAGE_PREFIX = "drawing ";
const listeners = [];
let isSending = false;
let queue = Object.keys(localStorage)
  .filter((name) => name.startsWith(STORAGE_PREFIX))
  .map((name) => JSON.parse(localStorage.getItem(name)))
  .sort((a, b) => a.drawnAt - b.drawnAt);

export const getUnsavedDrawings = () => queue.filter(({ folder }) => folder === overview.directory);

/** Calls listener(drawing, { response }) when a drawing for `path` is stored, or with { error } on each failure. */
export const onSendResult = (path, listener) => listeners.push({ path, listener });

/** Queues a drawing and posts it to `path`, immediately or when the server is reachable again. */
export async function enqueueDrawing(path, label, strokes) {
  const key = crypto.randomUUID().slice(-12);
  const drawing = { key, folder: overview.directory, drawnAt: Date.now(), path, label, strokes };
  queue.push(drawing);
  try {
    localStorage.setItem(STORAGE_PREFIX + key, JSON.stringify(drawing));
  } finally {
    // Refresh before sending, because the server at this address may now have another directory open.
    await refreshOverview().catch((error) => notifyListeners(drawing, { error }));
  }
}

export function discardDrawing(drawing) {
  queue = queue.filter((entry) => entry !== drawing);
  localStorage.removeItem(STORAGE_PREFIX + drawing.key);
}

function notifyListeners(drawing, result) {
  for (const { path, listener } of listeners) if (path === drawing.path) listener(drawing, result);
}

async function sendDrawing(drawing) {
  const { path, key, label, strokes } = drawing;
  try {
    const response = await fetchJson(path, { key, label, strokes });
    discardDrawing(drawing);
    notifyListeners(drawing, { response });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    notifyListeners(drawing, { error });
  }
}

onOverviewChange(async () => {
  if (isSending) return;
  isSending = true;
  const attempted = new Set();
  const findNextDrawing = () => getUnsavedDrawings().find((drawing) => !attempted.has(drawing));
  try {
    for (let drawing; (drawing = findNextDrawing()); attempted.add(drawing)) await sendDrawing(drawing);
  } finally {
    isSending = false;
  }
  if ([...attempted].some((drawing) => !queue.includes(drawing))) await refreshOverview();
});
