// The API client. Holds the latest overview of the project and model, and notifies the views when it changes.

import { getById } from "./dom.js";

const RETRY_MS = 1500;
const listeners = [];
let latestRefreshId = 0;
let retryTimer;

export let overview;

// localStorage shares the token with reloads and other tabs of this port, and with no other port.
const token = new URLSearchParams(location.search).get("token");
if (token) {
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** An expected request failure whose message is shown to the user. */
export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    /** The HTTP status, or undefined if the studio did not answer or rejected the token. */
    this.status = status;
  }
}

/** Sends a GET, or a POST if `body` is given. Resolves to the response, or throws ApiError. */
export async function fetchApi(path, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${encodeURIComponent(localStorage.getItem("token"))}` };
  const postOptions = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { headers, ...postOptions }).catch(() => null);
  getById("offline").hidden = Boolean(response);
  getById("unauthorized").hidden = response?.status !== 401;
  if (!response || response.status === 401) {
    clearTimeout(retryTimer);
    retryTimer = setTimeout(refreshOverview, RETRY_MS);
    throw new ApiError(response ? "The studio needs its new token." : "The studio isn't answering.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "The studio failed. Its terminal says why." }));
  throw new ApiError(error, response.status);
}

export const fetchJson = async (path, body) => (await fetchApi(path, body)).json();

/** Fetches the overview and notifies the listeners, unless a later refresh has started. */
export async function refreshOverview() {
  const refreshId = ++latestRefreshId;
  const result = await fetchJson("overview");
  if (refreshId !== latestRefreshId) return;
  overview = result;
  await Promise.all(listeners.map((listener) => listener()));
}

export async function postAndRefresh(path, body) {
  const result = await fetchJson(path, body);
  await refreshOverview();
  return result;
}

/** Stores a value per tab and project directory. It survives a reload. */
export const saveTabState = (name, value) => sessionStorage.setItem(`${name} ${overview.directory}`, JSON.stringify({ value }));
export const loadTabState = (name) => JSON.parse(sessionStorage.getItem(`${name} ${overview.directory}`))?.value;

export const onOverviewChange = (listener) => listeners.push(listener);
