// Toast notifications and the modal dialog.

import { getById } from "./dom.js";

let toastTimer;

export function showToast(message, { undo, isError = false } = {}) {
  const container = getById("toast");
  const [text, button] = container.children;
  text.textContent = message;
  button.hidden = !undo;
  button.onclick = () => {
    container.hidden = true;
    return undo();
  };
  container.classList.toggle("error", isError);
  container.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (container.hidden = true), undo || isError ? 8000 : 3500);
}

/** Resolves to null if cancelled. If confirmed, resolves to true or, given `text`, to the edited text. */
export function showDialog(message, { yes, no = "Cancel", text }) {
  const dialog = getById("dialog");
  const controls = dialog.querySelector("form").elements;
  const hasTextInput = text !== undefined;
  getById("dialog-text").textContent = message;
  Object.assign(controls.answer, { value: text ?? "", hidden: !hasTextInput, disabled: !hasTextInput });
  controls.yes.textContent = yes;
  Object.assign(controls.no, { textContent: no, onclick: () => dialog.close() });
  dialog.returnValue = "";
  dialog.showModal();
  controls.answer.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? !hasTextInput || controls.answer.value : null);
  });
}
