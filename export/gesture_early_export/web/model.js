// Wraps one instance of model.wasm: the recognizer of gesture_early.h and its event queue.

const PHASES = ["down", "move", "up", "cancel"];
const OUTCOMES = [undefined, "confirmed", "revised", "cancelled"];
const EVENT_FIELD_COUNT = 7;

export class Model {
  static async load(source) {
    const bytes = await readBytes(source);
    const throwInvalidModel = () => {
      throw new Error("model is truncated, or not a wasm file from this release's `gesture-early export`.");
    };
    const module = await WebAssembly.compile(bytes).catch((error) => {
      if (!WebAssembly.validate(bytes)) throwInvalidModel();
      throw error; // for example, a Content Security Policy violation
    });
    if (!WebAssembly.Module.exports(module).some(({ name }) => name === "ge_instance_v1")) throwInvalidModel();
    return new Model((await WebAssembly.instantiate(module)).exports);
  }

  #wasm;
  #address;
  #queue;

  constructor(wasm) {
    this.#wasm = wasm;
    this.#address = wasm.ge_instance_v1();
    // The memory never grows, so its views stay valid.
    this.#queue = new Float64Array(wasm.memory.buffer, wasm.ge_queue_init(this.#address));
    const bytes = new Uint8Array(wasm.memory.buffer);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const readString = (start) => decoder.decode(bytes.subarray(start, bytes.indexOf(0, start)));
    this.labels = Array.from({ length: wasm.ge_label_count() }, (_, index) => readString(wasm.ge_label(index)));
    this.idleMs = wasm.ge_idle_ms();
    this.stepLength = wasm.ge_step_length();
  }

  get stepCount() {
    return this.#wasm.ge_step_count(this.#address);
  }

  get hasCandidates() {
    return this.#wasm.ge_candidates(this.#address) !== 0;
  }

  get candidates() {
    const address = this.#wasm.ge_candidates(this.#address);
    if (!address) return [];
    const probabilities = new Float32Array(this.#wasm.memory.buffer, address, this.labels.length);
    return this.labels
      .map((label, i) => ({ label, probability: probabilities[i] }))
      .sort((a, b) => b.probability - a.probability);
  }

  get threshold() {
    return this.#wasm.ge_threshold(this.#address);
  }

  setThreshold(threshold) {
    if (!this.#wasm.ge_set_threshold(this.#address, threshold)) {
      throw new RangeError(`threshold must be from 0 to 1, got ${threshold}`);
    }
  }

  setCaution(caution) {
    if (!(caution >= 0 && caution <= 1)) throw new RangeError(`caution must be from 0 to 1, got ${caution}`);
    if (!this.#wasm.ge_set_caution(this.#address, caution)) {
      throw new Error("caution can't be set, because this model has no calibration curve.");
    }
  }

  setScale(scale) {
    if (!this.#wasm.ge_set_scale(this.#address, scale)) {
      throw new RangeError(`scale must be a positive number, got ${scale}`);
    }
  }

  feed(phase, x, y, t, pointer) {
    const code = PHASES.indexOf(phase);
    if (code < 0) throw new RangeError(`phase must be down, move, up or cancel, got ${phase}`);
    if (!(Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(t))) {
      throw new RangeError(`x, y and t must be finite numbers, got ${x}, ${y} and ${t}`);
    }
    if (!Number.isInteger(pointer)) throw new RangeError(`pointer must be an integer, got ${pointer}`);
    this.#wasm.ge_feed(this.#address, code, x, y, t, BigInt(pointer));
    return this.#popEvents();
  }

  tick(t) {
    if (!Number.isFinite(t)) throw new RangeError(`t must be a finite number, got ${t}`);
    this.#wasm.ge_tick(this.#address, t);
    return this.#popEvents();
  }

  reset() {
    this.#wasm.ge_reset(this.#address);
    return this.#popEvents();
  }

  #popEvents() {
    const events = [];
    for (let i = 0; i < this.#queue[0]; i++) {
      const [isEnd, outcome, label, confidence, t, start, late] = this.#queue.subarray(1 + i * EVENT_FIELD_COUNT);
      const event = { type: isEnd ? "end" : "commit", label: this.labels[label], confidence, t, start };
      if (isEnd) event.outcome = OUTCOMES[outcome];
      if (late) event.late = true;
      events.push(event);
    }
    this.#queue[0] = 0;
    return events;
  }
}

/** Returns the bytes of `source`, which is a buffer or a URL. */
async function readBytes(source) {
  if (source instanceof ArrayBuffer || ArrayBuffer.isView(source)) return source;
  // Node's fetch doesn't read files.
  const fs = source.protocol === "file:" && globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (fs) return fs.readFile(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source}: the model could not be fetched (${response.status})`);
  if (response.headers.get("content-type")?.startsWith("text/html")) {
    throw new Error(`${source}: the server sent an HTML page, not the model. Pass its URL as \`model\`.`);
  }
  return response.arrayBuffer();
}
