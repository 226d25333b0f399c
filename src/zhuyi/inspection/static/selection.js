// What the reader has chosen to look at. A selection is never changed in place.

import { largestAt, range, total } from "./dom.js";
import { stackOf } from "./trace.js";

// Where each stack keeps its position. `token` is a copy of the one for the kind that is chosen. The
// decoder's is the step of stage 5, so that all the stages follow one vector.
const POSITIONS = { encoder: "sourceToken", decoder: "step" };
const UNTOUCHED = {
  kind: "encoder",
  layer: 0,
  head: 0,
  key: 0,
  sourceToken: 0,
  step: 0,
  hasStepped: false,
  hiddenHeads: [],
  allLines: false,
  enhanced: true,
};

/** The strongest link in the encoder between two words of the sentence that are not neighbours. */
function strongestLink(trace) {
  const { words } = trace.inputs("encoder");
  const { prompt_length: promptLength } = trace.data;
  const own = words.filter((word) => word.start >= promptLength && /^\p{L}/u.test(word.text));
  let best = { sourceToken: promptLength, key: promptLength };
  let highest = 0;
  for (const { layer, head } of trace.heads("encoder")) {
    const weights = trace.weights("encoder", layer, head);
    // Many heads park their attention on one token whoever asks, which says nothing about a pair.
    const usual = range(weights.length).map((key) => total(weights.map((row) => row[key])) / weights.length);
    own.forEach(({ start: sourceToken }, from) => {
      own.forEach(({ start: key }, to) => {
        const excess = weights[sourceToken][key] - usual[key];
        if (Math.abs(from - to) > 1 && excess > highest)
          [best, highest] = [{ layer, head, sourceToken, key }, excess];
      });
    });
  }
  return best;
}

/** What the page shows first. The first token in the first head is seldom worth a look. */
export function openingSelection(trace) {
  return reselected(trace, UNTOUCHED, trace.layers("encoder") ? strongestLink(trace) : { kind: "cross" });
}

/** `before` with `changes`, moved to within what this sentence and model have. */
export function reselected(trace, before, changes = {}) {
  const { kind = before.kind, token } = changes;
  const position = POSITIONS[stackOf(kind)];
  const state = { ...before, ...changes, ...(token !== undefined && { [position]: token }) };
  if (position === "step" && !before.hasStepped && token === undefined) {
    const { words } = trace.inputs("decoder");
    state.step = words[words.length >> 1].start; // the middle shows both sides of the mask
  }
  state.hasStepped ||= position === "step" || "step" in changes;
  const counts = {
    layer: trace.layers(kind),
    head: trace.headCount(kind),
    key: trace.keys(kind).ids.length,
    step: trace.data.steps.length,
  };
  for (const [name, count] of Object.entries(counts)) state[name] = Math.max(0, Math.min(state[name], count - 1));
  state.token = state[position];
  if (kind !== before.kind && counts.layer)
    state.key = largestAt(trace.weights(kind, state.layer, state.head)[state.token]);
  return state;
}
