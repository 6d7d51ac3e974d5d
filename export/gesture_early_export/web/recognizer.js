// The streaming recognizer: converts pointer events to commits and ends. gesture-early.d.ts documents it.

import { Model } from "./model.js";
import { watchPointers } from "./pointers.js";
import { createUnitChecker } from "./units.js";

let getDefaultModel;

/** Sets the function that returns the default model's URL or bytes. Bundlers differ, so each entry point calls it. */
export function setDefaultModel(getModel) {
  getDefaultModel = getModel;
}

export class Recognizer extends EventTarget {
  static async load({ model = getDefaultModel(), scale = 1, caution } = {}) {
    const loaded = await Model.load(model);
    loaded.setScale(scale);
    if (caution !== undefined) loaded.setCaution(caution);
    return new Recognizer(loaded, scale);
  }

  #model;
  #checkUnits;
  #detachers = new Set();
  #pendingEvents = [];

  constructor(model, scale) {
    super();
    this.#model = model;
    this.#checkUnits = createUnitChecker(model.stepLength / scale, model.idleMs);
    this.labels = Object.freeze(model.labels);
    this.idleMs = model.idleMs;
  }

  get candidates() {
    return this.#model.candidates;
  }

  get threshold() {
    return this.#model.threshold;
  }

  set threshold(threshold) {
    this.#model.setThreshold(threshold);
  }

  attach(element, options) {
    const stop = watchPointers(element, this, options);
    const detach = () => {
      if (!this.#detachers.delete(detach)) return;
      stop();
      this.reset();
    };
    this.#detachers.add(detach);
    return detach;
  }

  async feed(phase, x, y, t, pointer = 0) {
    const events = this.#callAndDispatch((model) => model.feed(phase, x, y, t, pointer));
    this.#checkUnits(phase, x, y, t, pointer);
    return events;
  }

  async tick(t) {
    return this.#callAndDispatch((model) => model.tick(t));
  }

  async reset() {
    return this.#callAndDispatch((model) => model.reset());
  }

  async dispose() {
    for (const detach of this.#detachers) detach();
  }

  // Runs `call` on the model, dispatches the resulting events to the listeners, and returns them.
  #callAndDispatch(call) {
    const model = this.#model;
    const { stepCount, hasCandidates } = model;
    const events = call(model);
    const queue = this.#pendingEvents;
    const isInsideListener = queue.length > 0;
    for (const detail of events) queue.push(new CustomEvent(detail.type, { detail }));
    if (model.stepCount !== stepCount || model.hasCandidates !== hasCandidates) {
      queue.push(new CustomEvent("candidates", { detail: model.candidates }));
    }
    // Events from a re-entrant call are queued, so that every listener receives the same order.
    while (!isInsideListener && queue.length) {
      this.dispatchEvent(queue[0]);
      queue.shift();
    }
    return events;
  }
}
