// Renders the sample diagnostics before training, and the model's quality report after it.

import { fetchJson, onOverviewChange, overview } from "./client.js";
import { createElement, formatCount, formatPercent, getById, renderLabel, updateList } from "./dom.js";

const MAX_LISTED_LABELS = 4;
const GRADE_TITLES = { good: "Your model is good", usable: "Your model is usable", poor: "Your model is poor" };

const renderDiagnostic = ({ problem, remedy }) => createElement("li", {}, createElement("strong", {}, problem), " ", remedy);

/** Returns diagnostics for gestures with too few samples, and for missing background. */
function checkSampleCounts() {
  const { gestures, recommended_sample_count, background_count } = overview;
  const formatList = (items, formatItem) =>
    items.slice(0, MAX_LISTED_LABELS).map(formatItem).join(", ") +
    (items.length > MAX_LISTED_LABELS ? ` and ${items.length - MAX_LISTED_LABELS} more` : "");
  const emptyGestures = gestures.filter(({ count }) => !count);
  const undersampledGestures = gestures.filter(({ count }) => count && count < recommended_sample_count);
  return [
    emptyGestures.length && {
      problem: `There are no samples of ${formatList(emptyGestures, ({ label }) => `"${label}"`)}.`,
      remedy: "A gesture with none is left out.",
    },
    undersampledGestures.length && {
      problem: `There are few samples: ${formatList(undersampledGestures, ({ label, count }) => `${count} of "${label}"`)}.`,
      remedy: `You can train now, but ${recommended_sample_count} of each make a better model and a surer verdict.`,
    },
    gestures.length && !background_count && {
      problem: "There is no background.",
      remedy: "A little of your app's ordinary ink helps the model to stay silent on it.",
    },
  ].filter(Boolean);
}

function renderResultRow({ label, tried, right, drawn }) {
  const cells = [`${formatPercent(right / tried)} (${right} of ${tried})`, drawn === null ? "" : `${formatPercent(drawn)} of its ink`];
  return createElement("tr", {}, createElement("th", { scope: "row" }, renderLabel(label)), ...cells.map((text) => createElement("td", {}, text)));
}

function showQualityReport() {
  const { model, needs_training } = overview;
  const { quality_report: qualityReport } = model;
  getById("quality").hidden = model.is_bundled;
  getById("quality").dataset.grade = qualityReport?.grade ?? "";
  getById("quality-grade").textContent = qualityReport ? GRADE_TITLES[qualityReport.grade] : "Your model has no verdict";
  getById("quality-summary").textContent = qualityReport?.summary ?? "Train it again to learn how good it is.";
  getById("quality-stale").hidden = !qualityReport || !needs_training;
  getById("quality-results").hidden = !qualityReport;
  getById("quality-results").querySelector("summary").textContent = `Results for ${formatCount(qualityReport?.gestures.length, "gesture")}`;
  updateList(getById("quality-results").querySelector("tbody"), qualityReport?.gestures.map(renderResultRow) ?? []);
  updateList(getById("quality-diagnostics"), qualityReport?.findings.map(renderDiagnostic) ?? []);
  getById("poor-model").hidden = qualityReport?.grade !== "poor";
}

onOverviewChange(async () => {
  showQualityReport();
  if (!getById("train-view").hidden) {
    updateList(getById("sample-diagnostics"), [...(await fetchJson("advice")), ...checkSampleCounts()].map(renderDiagnostic));
  }
});
