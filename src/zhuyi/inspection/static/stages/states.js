// Stage 4 of the networks that have no Transformer layers: the RNN, and attention alone.

import { el } from "../dom.js";
import { formulas, math, positionHeading, stageOpening } from "../formula.js";
import { say } from "../locale.js";
import { concatenation } from "./layer.js";
import { colourKey, vectorRow } from "../strips.js";
import { stackOf } from "../trace.js";

function recurrence(model) {
  const cell = model.cell.toUpperCase();
  return {
    title: "rnnStage",
    lead: [say("rnnLead"), say(model.attention ? "rnnAttends" : "rnnAlone")],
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
  const { title, lead, steps } =
    model.kind === "rnn"
      ? recurrence(model)
      : { title: "afterAttentionStage", lead: [say("afterAttentionLead")], steps: ["y = C"] };
  const row = (formula, name) => trace.arrays.has(name) && vectorRow(math(formula), trace.row(name, token));
  return [
    stageOpening(trace, 4, title, "1–2", ...lead),
    formulas(...steps),
    el(
      "div",
      { class: "card" },
      el("div", { class: "toolbar" }, positionHeading(trace, stack, token, say("theStack", say(stack))), colourKey()),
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
