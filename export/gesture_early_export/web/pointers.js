// Feeds an element's pointer events to a recognizer, and runs its idle timer.

const POINTER_TYPES = ["mouse", "pen", "touch"];
const PRIMARY_BUTTON = 1; // the bit of `buttons` for a touch contact, a pen tip, or the primary mouse button

/** Feeds the strokes that start on `element` to `recognizer`. Returns a function that removes the listeners. */
export function watchPointers(element, recognizer, { pointerTypes = POINTER_TYPES } = {}) {
  if (!Array.isArray(pointerTypes) || !pointerTypes.every((type) => POINTER_TYPES.includes(type))) {
    throw new RangeError(`pointerTypes must be an array of "mouse", "pen" and "touch", got ${pointerTypes}`);
  }
  const ignoredTypes = POINTER_TYPES.filter((type) => !pointerTypes.includes(type));
  const isAllowedType = (event) => !ignoredTypes.includes(event.pointerType);
  const view = element.ownerDocument.defaultView ?? globalThis;
  // An iframe's timestamps are relative to its own time origin. This offset converts them to this page's.
  const clockOffset = view.performance.timeOrigin - performance.timeOrigin;
  const pressedPointers = new Set();
  let pendingInputs = [];
  let idleTimer;

  // Feeds the pending inputs. Each pointer's coalesced moves arrive as one batch, so sorting interleaves them.
  function flushInputs() {
    const inputs = pendingInputs.sort((a, b) => a.t - b.t);
    pendingInputs = [];
    if (!inputs.length) return;
    const idleDeadline = inputs.at(-1).t + recognizer.idleMs;
    clearTimeout(idleTimer);
    const handleTimeout = () => (pendingInputs.length ? flushInputs() : recognizer.tick(idleDeadline));
    idleTimer = setTimeout(handleTimeout, recognizer.idleMs);
    for (const { phase, x, y, t, pointer } of inputs) {
      if (!signal.aborted) recognizer.feed(phase, x, y, t, pointer); // a listener may have detached
    }
  }

  function enqueueInput(phase, { clientX: x, clientY: y, timeStamp }, pointer) {
    pendingInputs.push({ phase, x, y, t: timeStamp + clockOffset, pointer });
  }

  // Feeds a down, up or cancel immediately, after any pending moves.
  function feedPhaseChange(phase, event) {
    flushInputs();
    enqueueInput(phase, event, event.pointerId);
    flushInputs();
  }

  // Synthetic events often omit `buttons`.
  const isInContact = (event) => event.buttons & PRIMARY_BUTTON || (!event.isTrusted && !event.buttons);

  function handleDown(event) {
    if (event.button !== 0 || !isInContact(event) || !isAllowedType(event)) return;
    pressedPointers.add(event.pointerId);
    feedPhaseChange("down", event);
  }

  function handleRelease(event) {
    if (pressedPointers.delete(event.pointerId)) {
      feedPhaseChange(event.type === "pointercancel" ? "cancel" : "up", event);
    }
  }

  // While another button is pressed, such as a pen's barrel, the tip's down and up arrive as pointermove.
  function handleChordedDown(event) {
    if (event.buttons & PRIMARY_BUTTON && !pressedPointers.has(event.pointerId) && event.buttons !== PRIMARY_BUTTON) {
      handleDown(event);
    }
  }

  function handleMove(event) {
    if (!pressedPointers.has(event.pointerId)) return;
    if (!isInContact(event)) return handleRelease(event);
    const coalesced = event.getCoalescedEvents?.() ?? [];
    for (const sample of coalesced.length ? coalesced : [event]) enqueueInput("move", sample, event.pointerId);
    if (pressedPointers.size > 1) view.requestAnimationFrame(flushInputs);
    else flushInputs();
  }

  const abortController = new AbortController();
  const { signal } = abortController;
  element.addEventListener("pointerdown", handleDown, { signal });
  element.addEventListener("pointermove", handleChordedDown, { signal });
  // These listen on the document, so that a stroke may leave the element.
  const documentListeners = { pointermove: handleMove, pointerup: handleRelease, pointercancel: handleRelease };
  for (const [type, listener] of Object.entries(documentListeners)) {
    element.ownerDocument.addEventListener(type, listener, { signal, capture: true });
  }
  preventBrowserGestures(element, pointerTypes, () => pressedPointers.size > 0, signal);

  return () => {
    flushInputs();
    abortController.abort();
    clearTimeout(idleTimer);
  };
}

// Prevents the browser from scrolling, zooming or selecting on strokes of `pointerTypes`, until `signal` aborts.
function preventBrowserGestures(element, pointerTypes, isDrawing, signal) {
  const { style } = element;
  const { touchAction, userSelect, webkitUserSelect } = style;
  signal.addEventListener("abort", () => Object.assign(style, { touchAction, userSelect, webkitUserSelect }));
  Object.assign(style, { userSelect: "none", webkitUserSelect: "none" });
  if (pointerTypes.includes("touch")) {
    style.touchAction = "none";
  } else if (pointerTypes.includes("pen")) {
    // Fingers must still scroll, and touch-action applies to pens too, so it is set only while a pen hovers.
    for (const type of ["pointermove", "pointerdown", "pointerup", "pointercancel", "pointerleave"]) {
      const isPointerActive = type === "pointermove" || type === "pointerdown";
      const updateTouchAction = (event) =>
        (style.touchAction = isPointerActive && event.pointerType === "pen" ? "none" : touchAction);
      element.addEventListener(type, updateTouchAction, { signal });
    }
    // For a pen without hover, scrolling is prevented through the touch events that it also sends.
    const preventScroll = (event) => isDrawing() && event.cancelable && event.preventDefault();
    element.addEventListener("touchmove", preventScroll, { signal, passive: false });
  }
}
