// Holds what is selected, redraws the parts that depend on it, and talks to the server if there is one.

import { unpack } from "./arrays.js";
import { largestAt, redraw } from "./dom.js";
import { controls, experiment, precision, summary } from "./frame.js";
import { openingSelection } from "./opening.js";
import { attentionStage } from "./stages/attention.js";
import { headStage } from "./stages/head.js";
import { inputStage } from "./stages/input.js";
import { layerStage } from "./stages/layer.js";
import { outputStage } from "./stages/output.js";
import { statesStage } from "./stages/states.js";
import { Trace, stackOf } from "./trace.js";

const SELECTION = ["kind", "layer", "head", "token"];
// For each element's id: what draws it, and the parts of the state that it reads.
const PARTS = {
  summary: [summary, []],
  controls: [controls, SELECTION],
  experiment: [experiment, []],
  input: [inputStage, ["kind", "head", "token"]],
  attention: [attentionStage, [...SELECTION, "key", "hiddenHeads", "allLines"]],
  head: [headStage, SELECTION],
  layer: [(view) => (view.trace.model.kind === "transformer" ? layerStage : statesStage)(view), ["kind", "layer", "token"]],
  output: [outputStage, ["step"]],
  precision: [precision, []],
};

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const live = embedded("live");
const view = {
  state: { kind: "encoder", layer: 0, head: 0, token: 0, key: 0, step: 0, hiddenHeads: [], allLines: false },
  set: select,
  toggleHead: live && toggleHead,
  continueWith: live && continueWith,
  reset: () => show(view.original),
};
const tokenOfStack = { encoder: 0, decoder: 0 };
let waiting = false;

async function traceOf(data) {
  return new Trace(data, await unpack(data.arrays));
}

/** The selection, moved to within what this sentence and model have. */
function fitted(state) {
  const { trace } = view;
  const below = (index, count) => Math.max(0, Math.min(index, count - 1));
  return {
    ...state,
    layer: below(state.layer, trace.layers(state.kind)),
    head: below(state.head, trace.headCount(state.kind)),
    token: below(state.token, trace.queries(state.kind).ids.length),
    key: below(state.key, trace.keys(state.kind).ids.length),
    step: below(state.step, trace.data.steps.length),
  };
}

function strongestKey({ kind, layer, head, token }) {
  return view.trace.layers(kind) && largestAt(view.trace.weights(kind, layer, head)[token]);
}

function draw(isStale) {
  for (const [id, [part, reads]] of Object.entries(PARTS))
    if (isStale(reads)) redraw(document.getElementById(id), part(view));
}

function select(changes) {
  const before = view.state;
  tokenOfStack[stackOf(before.kind)] = before.token;
  view.state = fitted({ ...before, token: tokenOfStack[stackOf(changes.kind ?? before.kind)], ...changes });
  if (view.state.kind !== before.kind) view.state.key = strongestKey(view.state);
  draw((reads) => reads.some((name) => view.state[name] !== before[name]));
}

function show(trace) {
  view.trace = trace;
  view.state = fitted(view.state);
  draw(() => true);
}

function report(message, isError = false) {
  Object.assign(document.getElementById("status"), {
    textContent: message,
    className: isError ? "error" : "",
  });
}

/** Run the model again, as it was last run but for `changes`. */
async function rerun(changes) {
  if (waiting) return;
  const { data } = view.trace;
  const request = {
    q: data.source,
    source: data.source_language,
    target: data.target_language,
    translation: data.scored ? data.translation : "",
    prefix_ids: data.scored ? [] : data.steps.filter((step) => step.given).map((step) => step.taken.id),
    disabled_heads: data.disabled_heads,
    api_key: live.api_key ?? "",
    ...changes,
  };
  waiting = true;
  document.body.classList.add("waiting");
  report("Running the model…");
  try {
    const response = await fetch(live.url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
    const reply = await response.json().catch(() => ({}));
    if (response.ok && reply.arrays) {
      show(await traceOf(reply));
      report("");
    } else {
      report(reply.error ?? `The server answered with status ${response.status}. Try again.`, true);
    }
  } catch {
    report("The server did not answer. Check that it is still running, and try again.", true);
  } finally {
    waiting = false;
    document.body.classList.remove("waiting");
  }
}

function toggleHead(kind, layer, head) {
  const { trace } = view;
  const others = trace.data.disabled_heads.filter((off) => String(off) !== String([kind, layer, head]));
  select({ kind, layer, head });
  return rerun({
    disabled_heads: trace.isOff(kind, layer, head) ? others : [...others, [kind, layer, head]],
  });
}

async function continueWith(step, id) {
  const before = view.trace.data.steps.slice(0, step).map(({ taken }) => taken.id);
  await rerun({ translation: "", prefix_ids: [...before, id] });
  // The button that was pressed is gone, and the keyboard needs somewhere to be.
  if (document.activeElement === document.body)
    document.getElementById(`step-${view.state.step}`).focus({ preventScroll: true });
}

view.trace = view.original = await traceOf(embedded("data"));
Object.assign(view.state, openingSelection(view.trace));
const { words } = view.trace.inputs("decoder");
tokenOfStack.decoder = words[words.length >> 1].start; // the middle shows both sides of the mask
show(view.original);
