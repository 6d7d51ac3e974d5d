// Measures and renders strokes. A stroke is an array of [x, y] or [x, y, t], in CSS pixels and milliseconds.

import { createSvgElement } from "./dom.js";

const MIN_THUMBNAIL_BOX_PX = 80; // avoids magnifying a tap's jitter

const getDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const measurePathLength = (strokes) =>
  strokes.flatMap((points) => points.slice(1).map((point, i) => getDistance(point, points[i]))).reduce((a, b) => a + b, 0);

/** Returns the points with start <= t <= end, omitting empty strokes. */
export const sliceByTime = (strokes, start, end) =>
  strokes.map((points) => points.filter(([, , t]) => t >= start && t <= end)).filter((points) => points.length);

/** Returns [min, max] of x (axis 0) or y (axis 1). */
export function getRange(strokes, axis) {
  const values = strokes.flat().map((point) => point[axis]);
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** Returns the longer side of the bounding box. */
export const measureBoxSize = (strokes) => Math.max(...[0, 1].map((axis) => getRange(strokes, axis)).map(([low, high]) => high - low));

/** Returns an SVG path. The first point is repeated, so that a tap renders as a dot. */
export const renderPolyline = (points, className) =>
  createSvgElement("path", { class: className, d: `M${[points[0], ...points].map(([x, y]) => `${x} ${y}`).join("L")}` });

/** Returns an SVG with a dot at each stroke's start and an arrowhead at its end. */
export function renderThumbnail(strokes) {
  const svg = createSvgElement("svg", { class: "thumbnail", "aria-hidden": true });
  if (!strokes.length) return svg;
  const [[left, right], [top, bottom]] = [getRange(strokes, 0), getRange(strokes, 1)];
  const side = 1.3 * Math.max(measureBoxSize(strokes), MIN_THUMBNAIL_BOX_PX);
  svg.setAttribute("viewBox", [(left + right - side) / 2, (top + bottom - side) / 2, side, side].join(" "));
  for (const points of strokes) svg.append(renderPolyline(points, "ink"), ...renderArrowhead(points, side / 10));
  for (const [start] of strokes) svg.append(renderPolyline([start], "start"));
  return svg;
}

function renderArrowhead(points, size) {
  const tip = points.at(-1);
  const tail = points.findLast((point) => getDistance(point, tip) > size);
  if (!tail) return [];
  const tailAngle = Math.atan2(tail[1] - tip[1], tail[0] - tip[0]);
  const getWingPoint = (angleOffset) => [tip[0] + size * Math.cos(tailAngle + angleOffset), tip[1] + size * Math.sin(tailAngle + angleOffset)];
  return [renderPolyline([getWingPoint(-0.55), tip, getWingPoint(0.55)], "ink")];
}
