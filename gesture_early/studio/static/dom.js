// DOM helpers. Text is always inserted as text nodes, so a label is never parsed as markup.

export const getById = (id) => document.getElementById(id);

export function createElement(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function createSvgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Renders a user's label with bidirectional isolation and a tooltip of the full text. */
export const renderLabel = (label) => createElement("bdi", { title: label }, label);
export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

/** Replaces a list's items. If one of its buttons had focus, focuses the button at the same index. */
export function updateList(list, items) {
  // Replacing a button between its press and its release would lose the click.
  if (items.length === list.children.length && items.every((item, i) => item.isEqualNode(list.children[i]))) return;
  const getButtons = () => [...list.querySelectorAll("button")];
  const focusedIndex = getButtons().indexOf(document.activeElement);
  list.replaceChildren(...items);
  if (focusedIndex >= 0) (getButtons()[focusedIndex] ?? getButtons().at(-1) ?? list).focus({ preventScroll: true });
}

/** Uses aria-disabled, which keeps keyboard focus, unlike `disabled`. See `ignoreRepeatedActivation`. */
export const setEnabled = (button, isEnabled) => (button.ariaDisabled = isEnabled ? null : "true");

/** Ignores aria-disabled buttons, and double clicks and key repeats, which would activate the next button. */
export function ignoreRepeatedActivation() {
  const makeEventFilter = (shouldIgnore) => (event) => {
    const button = event.target.closest?.("button");
    if (!button || !shouldIgnore(event, button)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", makeEventFilter(({ detail }, button) => detail > 1 || button.ariaDisabled), true);
  addEventListener("keydown", makeEventFilter(({ key, repeat }) => key === "Enter" && repeat), true);
}

export function onSubmit(form, handler) {
  form.onsubmit = (event) => {
    event.preventDefault();
    return handler(form.elements.label.value);
  };
}
