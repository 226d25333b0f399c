// What the page shows first. The first token in the first head is seldom worth a look.

import { range, total } from "./dom.js";

/** The strongest link in the encoder between two words of the sentence that are not neighbours. */
export function openingSelection(trace) {
  if (!trace.layers("encoder")) return { kind: "cross" };
  const { words } = trace.inputs("encoder");
  const { prompt_length: promptLength } = trace.data;
  const own = words.filter((word) => word.start >= promptLength && /^\p{L}/u.test(word.text));
  let best = { layer: 0, head: 0, token: promptLength, key: promptLength };
  let highest = 0;
  for (const { layer, head } of trace.heads("encoder")) {
    const weights = trace.weights("encoder", layer, head);
    // Many heads park their attention on one token whoever asks, which says nothing about a pair.
    const usual = range(weights.length).map((key) => total(weights.map((row) => row[key])) / weights.length);
    own.forEach(({ start: token }, from) => {
      own.forEach(({ start: key }, to) => {
        const excess = weights[token][key] - usual[key];
        if (Math.abs(from - to) > 1 && excess > highest)
          [best, highest] = [{ layer, head, token, key }, excess];
      });
    });
  }
  return best;
}
