// The trash list, from which drawings and gestures can be restored.

import { fetchJson, onOverviewChange, overview, refreshOverview } from "./client.js";
import { createElement, formatCount, getById, renderLabel, updateList } from "./dom.js";
import { showDialog } from "./messages.js";
import { renderThumbnail } from "./strokes.js";

const HTTP_CONFLICT = 409;
const PAGE_SIZE = 20;
let visibleCount = PAGE_SIZE;

/** Posts body. On a name conflict, retries with merge if the user confirms, or else resolves to undefined. */
export async function postWithMergePrompt(path, body) {
  try {
    return await fetchJson(path, body);
  } catch (error) {
    if (error.status !== HTTP_CONFLICT) throw error;
    const message = `${error.message} Merge the two into one gesture? They can't be parted again.`;
    return (await showDialog(message, { yes: "Merge" })) ? fetchJson(path, { ...body, merge: true }) : undefined;
  }
}

/** Restores a deletion and resolves to its gesture's label, or null for background. */
export async function restoreDeletion(deletion) {
  const label = await postWithMergePrompt("deleted/restore", { deletion });
  await refreshOverview();
  return label;
}

function renderDeletionRow({ deletion, label, is_gesture, count, thumbnail: strokes }) {
  const description = is_gesture ? `The gesture, with ${formatCount(count, "sample")}` : "One drawing";
  return createElement(
    "li",
    {},
    renderThumbnail(strokes),
    createElement("span", {}, createElement("strong", {}, label === null ? "Background" : renderLabel(label)), createElement("small", {}, description)),
    createElement("button", { value: deletion, onclick: () => restoreDeletion(deletion) }, "Restore"),
  );
}

async function showTrash() {
  getById("deleted-title").textContent = `Deleted (${overview.deleted_count})`;
  getById("more-deleted").hidden = overview.deleted_count <= visibleCount;
  if (getById("deleted-card").open) updateList(getById("deleted"), (await fetchJson("deleted/list", { count: visibleCount })).map(renderDeletionRow));
}

onOverviewChange(showTrash);
getById("deleted-card").ontoggle = showTrash;
getById("more-deleted").onclick = () => {
  visibleCount += PAGE_SIZE;
  getById("deleted").focus({ preventScroll: true });
  return showTrash();
};
