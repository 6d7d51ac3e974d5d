// A drawing surface. It reads input through the exported web package's pointer code, so that it records the same
// events as an app receives.

import { watchPointers } from "./host/pointers.js";
import { measurePathLength, renderPolyline } from "./strokes.js";

const MAX_PALM_PATH_LENGTH_PX = 12;
const roundToHundredths = (value) => Math.round(value * 100) / 100;

export class Pad {
  strokes = [];
  idleMs = 800;
  /** Called when a pointer goes down while no other is active, before its stroke is added. */
  onFirstPointerDown = () => {};
  onInput = () => {};
  onTick = () => {};
  /** If set, receives each drawing's strokes after the idle timeout, and the pad is cleared. */
  onDrawing = null;
  /** Returns SVG elements to render over the strokes. */
  renderOverlay = () => [];

  #container;
  #surface;
  #strokesByPointer = new Map();
  #idleAnimation;
  #frameRequestId = 0;

  constructor(container) {
    this.#container = container;
    this.#surface = container.querySelector("svg");
    this.#surface.addEventListener("contextmenu", (event) => event.preventDefault());
    watchPointers(this.#surface, this);
  }

  get hasActivePointer() {
    return this.#strokesByPointer.size > 0;
  }

  feed(phase, clientX, clientY, time, pointer) {
    const { left, top } = this.#surface.getBoundingClientRect();
    const point = [roundToHundredths(clientX - left), roundToHundredths(clientY - top), time];
    if (phase === "down") this.#handlePointerDown(pointer);
    const points = this.#strokesByPointer.get(pointer);
    if (!points) return;
    if (phase === "cancel") this.#cancelStroke(points);
    else points.push(point);
    if (phase === "up" || phase === "cancel") this.#handlePointerUp(pointer);
    this.onInput(phase, ...point, pointer);
    this.redraw();
  }

  tick(t) {
    this.onTick(t);
    if (!this.hasActivePointer) this.finishDrawing();
  }

  /** Ends the drawing without waiting for the idle timeout. Returns the result of `onDrawing`. */
  finishDrawing() {
    if (!this.onDrawing || !this.strokes.length) return;
    const start = this.strokes[0][0][2];
    const strokes = this.strokes.map((points) => points.map(([x, y, t]) => [x, y, roundToHundredths(t - start)]));
    this.clear();
    return this.onDrawing(strokes);
  }

  clear() {
    this.strokes = [];
    this.#strokesByPointer.clear();
    this.#idleAnimation?.cancel();
    this.redraw();
  }

  /** Removes the strokes that ended at or before `t`, in ms. */
  discardStrokesBefore(t) {
    const activeStrokes = new Set(this.#strokesByPointer.values());
    this.strokes = this.strokes.filter((points) => activeStrokes.has(points) || points.at(-1)[2] > t);
  }

  redraw() {
    this.#frameRequestId ||= requestAnimationFrame(() => {
      this.#frameRequestId = 0;
      this.#container.classList.toggle("has-strokes", this.strokes.length > 0);
      this.#surface.replaceChildren(...this.strokes.map((points) => renderPolyline(points, "ink")), ...this.renderOverlay());
    });
  }

  #handlePointerDown(pointer) {
    this.#container.focus({ preventScroll: true }); // dismisses the on-screen keyboard
    this.#idleAnimation?.cancel();
    if (!this.hasActivePointer) this.onFirstPointerDown();
    this.#strokesByPointer.set(pointer, []);
    this.strokes.push(this.#strokesByPointer.get(pointer));
  }

  #handlePointerUp(pointer) {
    this.#strokesByPointer.delete(pointer);
    if (this.hasActivePointer || !this.onDrawing || !this.strokes.length) return;
    this.#idleAnimation = this.#container.querySelector(".idle-progress").animate({ scale: ["0 1", "1 1"] }, this.idleMs);
  }

  /** Drops a short cancelled stroke, which is a rejected palm. A longer one discards the whole drawing. */
  #cancelStroke(points) {
    if (measurePathLength([points]) < MAX_PALM_PATH_LENGTH_PX) this.strokes = this.strokes.filter((stroke) => stroke !== points);
    else if (this.onDrawing) this.clear();
  }
}
