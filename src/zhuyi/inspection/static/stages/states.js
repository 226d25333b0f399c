// Stage 4 of the networks that have no Transformer layers: the RNN, and attention alone.

import { el } from "../dom.js";
import { formulas, math, positionName, stageOpening } from "../formula.js";
import { concatenation } from "./layer.js";
import { colourKey, vectorRow } from "../strips.js";
import { stackOf } from "../trace.js";

function recurrence(model) {
  const cell = model.cell.toUpperCase();
  return {
    lead: `The encoder reads the source forwards and backwards, and its two last states start the decoder. ${
      model.attention ? "The decoder's state is joined to what attention brought." : "Nothing else passes between them."
    }`,
    steps: [
      `h_i = Concat(${cell}(x_0, …, x_i), ${cell}(x_last, …, x_i))`,
      `s_j = ${cell}(s_{j−1}, x_j)`,
      `y = tanh(${model.attention ? "Concat(s_j, C)" : "s_j"} W + b)`,
    ],
  };
}

export function statesStage({ state: { kind, token }, trace }) {
  const { model } = trace;
  const stack = stackOf(kind);
  const { lead, steps } =
    model.kind === "rnn"
      ? recurrence(model)
      : { lead: "Nothing follows: what attention brought goes straight to the output layer.", steps: ["y = C"] };
  const row = (formula, name) => trace.arrays.has(name) && vectorRow(math(formula), trace.row(name, token));
  return [
    stageOpening(trace, 4, model.kind === "rnn" ? "The recurrent states" : "After attention", "1–2", lead),
    formulas(...steps),
    el(
      "div",
      { class: "card" },
      el("div", { class: "toolbar" }, el("h3", {}, positionName(trace, stack, token), ` in the ${stack}`), colourKey()),
      vectorRow(math("x"), trace.input(stack, token)),
      stack === "encoder"
        ? row("h_i", "encoder.output")
        : [
            row("s_j", "decoder.states"),
            model.attention && concatenation(trace, "cross", 0, token),
            row("y", "decoder.output"),
          ],
    ),
  ];
}
