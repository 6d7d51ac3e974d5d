// Warns about input that can't be in the model's units, on which the recognizer would silently emit nothing.

const MIN_MOVE_COUNT = 8;
const MIN_INTERVAL_MS = 0.1; // no device reports 10,000 times a second
const MAX_NORMALIZED_COORDINATE = 1.5; // coordinates normalized to [0, 1] may slightly exceed that range

/** Returns a function to call with each pointer event. It checks the first stroke of MIN_MOVE_COUNT moves. */
export function createUnitChecker(stepLength, idleMs) {
  let stroke = { points: [] };
  return (phase, x, y, t, pointer) => {
    if (!stroke) return;
    if (phase === "down") stroke = { pointer, points: [] };
    const last = stroke.points.at(-1);
    if (pointer !== stroke.pointer || (x === last?.x && y === last?.y)) return;
    if (stroke.points.push({ x, y, t }) <= MIN_MOVE_COUNT) return;
    const mismatch = findUnitMismatch(stroke.points, stepLength, idleMs);
    if (mismatch) console.warn(`gesture-early can't recognise this input: ${mismatch}`);
    stroke = null;
  };
}

/** Returns a description of the unit mismatch in `points`, or undefined if there is none. */
function findUnitMismatch(points, stepLength, idleMs) {
  const intervals = points.slice(1).map(({ t }, i) => t - points[i].t);
  if (intervals.every((ms) => ms >= idleMs)) return "t seems to be in microseconds. Give it in milliseconds.";
  if (intervals.every((ms) => ms > 0 && ms < MIN_INTERVAL_MS)) {
    return "t seems to be in seconds. Give it in milliseconds.";
  }
  const isNormalized = ({ x, y }) => Math.max(Math.abs(x), Math.abs(y)) <= MAX_NORMALIZED_COORDINATE;
  if (stepLength > MAX_NORMALIZED_COORDINATE && points.every(isNormalized)) {
    return "x and y seem to run from 0 to 1. Give them in the model's units, or set `scale` to convert them.";
  }
}
