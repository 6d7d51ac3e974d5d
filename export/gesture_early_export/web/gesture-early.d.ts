/** The early decision. Exactly one `end` follows it. */
export interface Commit {
  type: "commit";
  label: string;
  confidence: number;
  /** The time, in ms, of the input that produced the event. */
  t: number;
  /** The estimated start of the gesture, in ms. */
  start: number;
  /** The commit came only after the next gesture had started. Its end then follows immediately. */
  late?: true;
}

/** The outcome of the previous commit. Undo it unless it is confirmed; when revised, `label` is the new one. */
export interface End extends Omit<Commit, "type"> {
  type: "end";
  outcome: "confirmed" | "revised" | "cancelled";
}

export interface Candidate {
  label: string;
  probability: number;
}

export interface Options {
  /** The model.wasm of any `gesture-early export --format web`. The default is the one in this package. */
  model?: string | URL | ArrayBuffer | Uint8Array;
  /** The factor that converts x and y to the model's units. The default is 1. */
  scale?: number;
  /** Overrides the model's default caution: from 0 (earliest) to 1 (fewest errors). */
  caution?: number;
}

export interface AttachOptions {
  /** The pointer types that draw gestures; by default, all three. With `["pen"]`, a finger still scrolls. */
  pointerTypes?: readonly ("mouse" | "pen" | "touch")[];
}

export interface RecognizerEvents {
  commit: CustomEvent<Commit>;
  end: CustomEvent<End>;
  candidates: CustomEvent<Candidate[]>;
}

/** Classifies each gesture in one stream of pointer events once, before it ends. */
export class Recognizer {
  private constructor();
  static load(options?: Options): Promise<Recognizer>;

  readonly labels: readonly string[];
  /** The idle timeout: after this long with no input, `tick` flushes pending events and clears the context. */
  readonly idleMs: number;
  /** Sorted by descending probability for the current ink. The remainder to 1 is the probability of no gesture. */
  readonly candidates: Candidate[];
  /** The minimum confidence of a commit, from 0 to 1. `caution` sets it from the model's calibration. */
  threshold: number;

  /** Recognises strokes that begin on `element`, in CSS pixels. Returns a function that detaches. */
  attach(element: HTMLElement | SVGElement, options?: AttachOptions): () => void;

  /** Processes one pointer event, with `t` in ms. Calls take effect synchronously, awaited or not. */
  feed(
    phase: "down" | "move" | "up" | "cancel",
    x: number,
    y: number,
    t: number,
    pointer?: number,
  ): Promise<(Commit | End)[]>;
  /** Advances the clock to `t` ms with no input. */
  tick(t: number): Promise<(Commit | End)[]>;
  /** Clears the stream's state. Resolves to the end of an open commit, if there is one. */
  reset(): Promise<End[]>;
  /** Detaches from every element, so that the recogniser can be garbage-collected. */
  dispose(): Promise<void>;

  addEventListener<Type extends keyof RecognizerEvents>(
    type: Type,
    listener: (event: RecognizerEvents[Type]) => void,
    options?: boolean | AddEventListenerOptions,
  ): void;
  removeEventListener<Type extends keyof RecognizerEvents>(
    type: Type,
    listener: (event: RecognizerEvents[Type]) => void,
    options?: boolean | EventListenerOptions,
  ): void;
}
