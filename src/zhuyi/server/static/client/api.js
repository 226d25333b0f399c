// Requests to the server. Their URLs are relative, so the page works under any path of a proxy.

import { byId } from "../interface/dom.js";
import { say } from "../interface/locale.js";

/** Something to tell the user. It is put into words when shown, since the interface's language may change. */
export class Problem extends Error {
  constructor(key, ...values) {
    super(key);
    this.key = key;
    this.values = values;
  }

  toString() {
    return say(this.key, ...this.values);
  }
}

export const apiKey = () => byId("key").value.trim();

async function request(path, options) {
  let response, reply;
  try {
    response = await fetch(path, options);
    reply = await response.json();
  } catch {
    throw new Problem("offline");
  }
  if (response.ok) return reply;
  if (response.status === 429) throw new Problem("busy");
  throw response.status === 403 && apiKey() ? new Problem("wrongKey") : new Problem("refused", reply.error ?? response.status);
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
