// Annotates a recognized gesture on the pad. An annotation is { commit, end }; end is unset until it arrives.

import { createElement, createSvgElement, renderLabel } from "./dom.js";
import { getRange, measurePathLength, renderPolyline, sliceByTime } from "./strokes.js";

const CALLOUT_HEIGHT_PX = 30;
const CALLOUT_GAP_PX = 20;

/** Returns the fraction of the gesture's path length that had been drawn at the commit, in [0, 1]. */
export function measureCompletion(strokes, { commit, end }) {
  const totalLength = measurePathLength(sliceByTime(strokes, commit.start, end.t));
  return totalLength ? measurePathLength(sliceByTime(strokes, commit.start, commit.t)) / totalLength : 1;
}

/** Returns [{ shapes, callout }]: the SVG overlay and the label element. Returns [] if the strokes are gone. */
export function renderAnnotation(strokes, { commit, end }, { clientWidth, clientHeight }) {
  const lastPoints = sliceByTime(strokes, -Infinity, commit.t).map((points) => points.at(-1));
  if (!lastPoints.length) return [];
  const [x, y] = lastPoints.reduce((latest, point) => (point[2] > latest[2] ? point : latest));
  const outcome = end?.outcome ?? "";
  const strokesAfterCommit = sliceByTime(strokes, commit.t, end?.t ?? Infinity);

  // Position the callout above the strokes if it fits, otherwise below them.
  const [top, bottom] = getRange([...sliceByTime(strokes, commit.start, end?.t ?? Infinity), [[x, y]]], 1);
  const yAbove = top - CALLOUT_GAP_PX - CALLOUT_HEIGHT_PX;
  const calloutY = yAbove > 0 ? yAbove : Math.min(bottom + CALLOUT_GAP_PX, clientHeight - CALLOUT_HEIGHT_PX - 4);
  const callout = createElement("span", { className: `callout ${outcome}` }, renderLabel(commit.label));
  if (outcome === "revised") callout.append(" → ", renderLabel(end.label));
  Object.assign(callout.style, { left: `${x}px`, top: `${calloutY}px`, translate: `${(-100 * x) / clientWidth}% 0` });

  const shapes = [
    renderPolyline([[x, y], [x, calloutY + CALLOUT_HEIGHT_PX / 2]], "leader-line"),
    ...strokesAfterCommit.map((points) => renderPolyline(points, `after-commit ${outcome}`)),
    createSvgElement("circle", { class: "commit", cx: x, cy: y, r: 9 }),
  ];
  return [{ shapes, callout }];
}
