// The Train view: starts a training or export job, and polls its status.

import { fetchApi, fetchJson, loadTabState, onOverviewChange, overview, postAndRefresh, refreshOverview, saveTabState } from "./client.js";
import { createElement, formatPercent, getById, setEnabled } from "./dom.js";
import { showToast } from "./messages.js";

const POLL_MS = 500;
const RUNNING_STAGE_TITLES = { preparing: "Preparing…", training: "Training", exporting: "Exporting…" };
const FINAL_STAGE_TITLES = { done: "Done", failed: "That failed", stopped: "Stopped" };

let job = null;
let pollTimer;
let downloadUrl;

const isRunning = () => job?.stage in RUNNING_STAGE_TITLES;

async function startJob(request) {
  await fetchJson("job/start", { export: request });
  saveTabState("awaits job", true); // in this tab only, so that a second one downloads nothing
  await refreshOverview();
  getById("job").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

/** Fetches and shows the job's status, and repeats while it runs. Downloads an export that this tab started. */
async function pollJob() {
  const [wasRunning, wasAwaited] = [isRunning(), loadTabState("awaits job")];
  job = await fetchJson("job");
  clearTimeout(pollTimer);
  showJob();
  updateControls();
  if (isRunning()) {
    pollTimer = setTimeout(pollJob, POLL_MS);
    return;
  }
  if (wasAwaited && loadTabState("awaits job")) {
    saveTabState("awaits job", false);
    if (job?.file_name) getById("save-export").click();
    if (!job) showToast("The studio was stopped before it had finished. Start the training or the download again.", { isError: true });
  }
  if (wasRunning) await refreshOverview();
}

function showJob() {
  getById("train-badge").hidden = !isRunning();
  getById("job").hidden = !job;
  if (!job) return;
  const isTraining = job.stage === "training";
  const timeLeft = job.seconds_left === null ? "" : `, ${formatDuration(job.seconds_left)} left`;
  getById("train-badge").textContent = isTraining ? formatPercent(job.progress) : "…";
  getById("job").dataset.stage = job.stage;
  getById("job-stage").textContent = RUNNING_STAGE_TITLES[job.stage] ?? FINAL_STAGE_TITLES[job.stage];
  getById("job-time").textContent = isTraining ? formatPercent(job.progress) + timeLeft : "";
  if (!isRunning() && document.activeElement === getById("stop")) getById("job").focus();
  getById("stop").hidden = !isRunning();
  getById("go-try").hidden = job.stage !== "done" || Boolean(job.export);
  getById("save-export").hidden = !job.file_name;
  getById("save-export").textContent = `Save ${job.file_name}`;
  getById("job-progress").hidden = !isRunning();
  if (isTraining) getById("job-progress").value = job.progress;
  else getById("job-progress").removeAttribute("value");
  getById("job-message").textContent = getJobMessage();
}

function getJobMessage() {
  if (job.stage === "exporting" && job.export.format === "web") return "The first web export on a machine takes longer than the rest.";
  if (isRunning()) return "You can go on recording and trying meanwhile.";
  if (job.stage === "failed") return job.error;
  if (job.file_name) return `${job.file_name} is ready. If your browser has not saved it, use the button.`;
  if (job.has_trained) return "Your model is trained.";
  return "Your model is as it was. With the same ink, training resumes where it stopped.";
}

function formatDuration(seconds) {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

function updateControls() {
  setEnabled(getById("start-training"), !(isRunning() || overview.missing_extra || overview.training_error));
  for (const button of getById("formats").children) setEnabled(button, !isRunning());
}

/** Returns [training card text, download card text]. */
function getStatusTexts() {
  const { model, needs_training, training_error } = overview;
  const subject = model.is_bundled ? "the bundled model" : "your model";
  if (!needs_training) {
    const state = model.is_bundled ? "Nothing is recorded yet." : "Your model is up to date.";
    return [training_error ?? state, `Each holds the whole recogniser. You get ${subject}.`];
  }
  const state = model.is_bundled ? "Turn your samples into a model." : "The ink has changed since your model was trained.";
  return [training_error ?? state, "A download trains first, so that it knows all that you recorded and taught."];
}

onOverviewChange(() => {
  const recorded = overview.gestures.filter(({ count }) => count);
  getById("gesture-total").textContent = recorded.length;
  getById("sample-total").textContent = recorded.reduce((sum, { count }) => sum + count, 0);
  getById("background-total").textContent = overview.background_count;
  getById("builtin").checked = overview.includes_builtin;
  getById("builtin-text").textContent = `Include the ${overview.builtin_count} built-in gestures`;
  [getById("train-note").textContent, getById("download-note").textContent] = getStatusTexts();
  getById("missing-extra").hidden = !overview.missing_extra;
  getById("missing-extra").textContent = overview.missing_extra;
  return pollJob();
});

getById("start-training").onclick = () => startJob(null);
getById("save-export").onclick = async (event) => {
  event.preventDefault();
  const download = job.file_name;
  const file = await (await fetchApi("download")).blob(); // a link can't send the token's header
  URL.revokeObjectURL(downloadUrl);
  downloadUrl = URL.createObjectURL(file);
  createElement("a", { href: downloadUrl, download }).click();
};
getById("stop").onclick = () => postAndRefresh("job/stop", {});
getById("builtin").onchange = () => postAndRefresh("builtin", { include: getById("builtin").checked });
for (const button of getById("formats").children) {
  button.onclick = () => startJob({ format: button.dataset.format, int8: getById("int8").checked });
}
