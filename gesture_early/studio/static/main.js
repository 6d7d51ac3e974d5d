import { ApiError, onOverviewChange, overview, refreshOverview } from "./client.js";
import { createElement, getById, ignoreRepeatedActivation, renderLabel, updateList } from "./dom.js";
import { showToast } from "./messages.js";
import "./diagnostics.js";
import "./model-gestures.js";
import "./record.js";
import "./teach.js";
import "./train.js";
import "./try.js";

const MAX_VISIBLE_ERRORS = 3;

function showView(event) {
  const links = [...document.querySelectorAll("nav a")];
  const currentLink = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === currentLink ? "page" : null;
    getById(`${link.hash.slice(1)}-view`).hidden = link !== currentLink;
  }
  if (!document.activeElement.closest("nav") && event) currentLink.focus(); // the link that led here is now hidden
  scrollTo(0, 0);
  return refreshOverview();
}

function showLoadErrors() {
  const { read_errors, model } = overview;
  const errors = read_errors.slice(0, MAX_VISIBLE_ERRORS).map((cause) => ["A file can't be read, so it is left out.", cause]);
  if (read_errors.length > MAX_VISIBLE_ERRORS) errors.push([`${read_errors.length - MAX_VISIBLE_ERRORS} more can't be read.`, ""]);
  if (model.error) errors.push(["The model can't be tried. Training makes a new one.", model.error]);
  const renderError = ([summary, cause]) => createElement("li", { className: "notice" }, createElement("strong", {}, summary), " ", cause);
  updateList(getById("load-errors"), errors.map(renderError));
}

onOverviewChange(() => getById("directory").replaceChildren(renderLabel(overview.directory)));
onOverviewChange(showLoadErrors);
ignoreRepeatedActivation();
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof ApiError) event.preventDefault();
  if (getById("offline").hidden && getById("unauthorized").hidden) showToast(event.reason.message, { isError: true });
});
addEventListener("hashchange", showView);
addEventListener("focus", refreshOverview);
showView();
