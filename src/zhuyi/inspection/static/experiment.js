// Running the model again on the server. A setup says how: {off, prefix, given} are the heads that are
// switched off, the ids that the translation must begin with, and whether a given translation is followed.

import { traceOf } from "./trace.js";

/** Why there are no new numbers, as a string's key and its values, so that it can be said in either language. */
class Failure extends Error {
  constructor(...message) {
    super(message[0]);
    this.saying = message;
  }
}

function sameSetup(first, second) {
  const spelled = ({ off, prefix, given }) => JSON.stringify([off.map(String).sort(), prefix, given]);
  return spelled(first) === spelled(second);
}

export function includesHead({ off }, ...head) {
  return off.some((other) => String(other) === String(head));
}

/** What to ask the server for the sentence of `data`, under `setup`. */
export function requestFor(data, { off, prefix, given }) {
  return {
    q: data.source,
    source: data.source_language,
    target: data.target_language,
    translation: given ? data.translation : "",
    prefix_ids: prefix,
    disabled_heads: off,
  };
}

export async function fetchTrace(live, request, signal) {
  const response = await fetch(live.url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...request, api_key: live.api_key ?? "" }),
    signal,
  }).catch(() => Promise.reject(new Failure("unanswered")));
  const reply = await response.json().catch(() => ({}));
  if (response.ok && reply.arrays) return traceOf(reply);
  throw reply.error ? new Failure("refused", reply.error) : new Failure("badStatus", response.status);
}

/**
 * `wanted` is what the user last asked for, and `trace` what is shown. Every action changes `wanted` at once
 * and disowns any request that is under way, so the last action wins however the replies arrive.
 */
export class Experiment {
  #live;
  #onChange;
  #pending = null;

  constructor(original, live, onChange) {
    this.original = this.trace = original;
    this.wanted = original.setup;
    this.failure = null;
    this.#live = live;
    this.#onChange = onChange;
  }

  get isLive() {
    return this.#live !== null;
  }

  get isWaiting() {
    return this.#pending !== null;
  }

  get isAltered() {
    return !sameSetup(this.wanted, this.original.setup);
  }

  toggleHead(...head) {
    const others = this.wanted.off.filter((other) => String(other) !== String(head));
    return this.run({ ...this.wanted, off: includesHead(this.wanted, ...head) ? others : [...others, head] });
  }

  /** Keep the tokens that are shown before `step`, and write `id` there. */
  continueWith(step, id) {
    const { decoder_output: written, forced_length: first } = this.trace.data;
    return this.run({ ...this.wanted, given: false, prefix: [...written.ids.slice(first, step), id] });
  }

  release() {
    return this.run({ ...this.wanted, given: false, prefix: [] });
  }

  reset() {
    return this.run(this.original.setup);
  }

  async run(setup) {
    this.#pending?.abort();
    const known = [this.original, this.trace].find((trace) => sameSetup(trace.setup, setup));
    if (known) return this.#settle(known, null);
    const { signal } = (this.#pending = new AbortController());
    [this.wanted, this.failure] = [setup, null];
    this.#onChange();
    const outcome = await fetchTrace(this.#live, requestFor(this.original.data, setup), signal).then(
      (trace) => [trace, null],
      (error) => [this.trace, error.saying ?? ["refused", error.message]],
    );
    if (!signal.aborted) this.#settle(...outcome);
  }

  #settle(trace, failure) {
    [this.trace, this.wanted, this.failure, this.#pending] = [trace, trace.setup, failure, null];
    this.#onChange();
  }
}
