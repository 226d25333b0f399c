// Requests to the server. Their URLs are relative, so the page works under any path of a proxy.

import { byId } from "../interface/dom.js";
import { say } from "../interface/locale.js";

const PATIENCE_MILLISECONDS = 8000;

/** Something to tell the user. It is put into words when shown, since the interface's language may change. */
export class Problem extends Error {
  constructor(key, ...values) {
    super(key);
    this.key = key;
    this.values = values;
  }

  get isAboutKey() {
    return ["needsKey", "wrongKey"].includes(this.key);
  }

  toString() {
    return say(this.key, ...this.values);
  }
}

/** The server's limits and features. A restart may change them, so they are read again after any refusal. */
export const settings = {};

export async function readSettings() {
  Object.assign(settings, await get("frontend/settings"));
  byId("key-row").hidden = !settings.keyRequired;
}

export const apiKey = () => byId("key").value.trim();

export function checkKey() {
  if (settings.keyRequired && !apiKey()) throw new Problem("needsKey");
}

/** Calls `onSlow` if `work` takes long. It is not given up: a long text on a small server does take long. */
export function watched(work, onSlow) {
  const timer = setTimeout(onSlow, PATIENCE_MILLISECONDS);
  return work.finally(() => clearTimeout(timer));
}

async function request(path, options = {}, read = (response) => response.json()) {
  let response, error;
  try {
    response = await fetch(path, options);
    if (response.ok) return await read(response);
    ({ error } = await response.json());
  } catch {
    throw new Problem("offline");
  }
  if (response.status === 429) throw new Problem("busy");
  if (response.status >= 500) throw new Problem("failed");
  if (options.method === "POST") {
    await readSettings();
    checkKey();
  }
  throw error === "Invalid API key" ? new Problem("wrongKey") : new Problem("refused", error ?? response.status);
}

export const get = (path) => request(path);

export function post(path, parameters, signal) {
  // Half of a surrogate pair, which a deleted emoji can leave, is not valid JSON to the server.
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const body = JSON.stringify({ ...parameters, api_key: apiKey() }, wellFormed);
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
}

export function postForm(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, api_key: apiKey() })) body.append(name, value);
  return request(path, { method: "POST", body, signal });
}

/** The File behind one of the server's download links. */
export function fetchFile(link, signal) {
  return request(`download_file/${link.split("/").at(-1)}`, { signal }, async (response) => {
    const name = decodeURIComponent(response.headers.get("Content-Disposition").split("UTF-8''").at(-1));
    // As bytes to save: a translated page must never run as one of ours.
    return new File([await response.blob()], name, { type: "application/octet-stream" });
  });
}
