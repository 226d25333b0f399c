// Stage 5: the translation, a token at a time.

import { bare, choices, el, meter, number, percent, piece, quoted, scrollToStage, total } from "../dom.js";
import { formulas, math, stageOpening } from "../formula.js";
import { vectorRow } from "../strips.js";

/** Why the token of this step was taken, where that needs saying. */
function reason({ beam, data: { decoding, scored, steps, forced_length } }, step) {
  const { taken, rank, given, candidates } = step;
  if (steps.indexOf(step) < forced_length)
    return [quoted(taken.token), " names the language to write. The model is given it, and does not choose it."];
  const place =
    rank === 1
      ? "The model agrees: it is its first choice."
      : `The model ranks it number ${rank.toLocaleString("en")}.`;
  if (given)
    return [
      quoted(taken.token),
      scored ? " comes from the given translation. " : " was chosen for the model. ",
      place,
    ];
  if (rank === 1)
    return [
      quoted(taken.token),
      candidates[0].allowed
        ? " is the likeliest token."
        : " is the likeliest token that may be written here.",
    ];
  const rival = candidates.find((candidate) => candidate.allowed);
  const [search, why] = decoding.sample
    ? ["Sampling", "it draws at random"]
    : beam > 1
      ? [
          "Beam search",
          `it keeps ${beam} beginnings alive, and this one led to the best whole sentence that it found`,
        ]
      : ["The search", "it may not repeat itself"];
  return [
    `${search} took `,
    quoted(taken.token),
    `, number ${rank}, over the likelier `,
    rival ? quoted(rival.token) : "tokens",
    `: ${why}.`,
  ];
}

function candidateTable({ state, trace, continueWith }) {
  const { taken, candidates } = trace.data.steps[state.step];
  const listed = candidates.some(({ id }) => id === taken.id) ? candidates : [...candidates, taken];
  const row = ({ id, token, logit, probability, allowed }) => {
    const isTaken = id === taken.id;
    const name = piece(token);
    const onclick = () => continueWith(state.step, id);
    return el(
      "tr",
      { class: isTaken ? "taken" : !allowed && "masked" },
      el(
        "th",
        { scope: "row" },
        continueWith && allowed && !isTaken
          ? el(
              "button",
              { id: `next-${id}`, class: "next", title: "Continue from this token", onclick },
              name,
            )
          : name,
      ),
      el("td", {}, number(logit)),
      el("td", { class: "weight" }, meter(probability, percent(probability))),
      el("td", { class: "remark" }, isTaken ? "taken" : !allowed && "not allowed"),
    );
  };
  const others = Math.max(0, 1 - total(listed.map(({ probability }) => probability)));
  const count = (trace.model.target_vocab_size - listed.length).toLocaleString("en");
  return el(
    "table",
    { class: "candidates" },
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        el("th", {}, "next token"),
        el("th", {}, "logit"),
        el("th", { class: "weight" }, "probability"),
        el("td"),
      ),
    ),
    el("tbody", {}, listed.map(row)),
    el(
      "tfoot",
      {},
      el(
        "tr",
        {},
        el("th", { colspan: 2 }, `${count} others`),
        el("td", { class: "weight" }, meter(others, percent(others), "var(--faint)")),
        el("td"),
      ),
    ),
  );
}

export function outputStage(view) {
  const { state, trace, set, continueWith } = view;
  const { model, data } = trace;
  const { steps } = data;
  const step = steps[state.step];
  const move = (id, text, to) => {
    const possible = to >= 0 && to < steps.length;
    return el(
      "button",
      { id, "aria-disabled": String(!possible), onclick: () => possible && set({ step: to }) },
      text,
    );
  };
  const column = ({ taken, rank }, index) => [
    index,
    [
      el("bdi", { class: "read" }, bare(data.decoder_input.tokens[index])),
      el("bdi", { class: "written" }, bare(taken.token)),
      el("small", {}, percent(taken.probability), rank > 1 && "*"),
    ],
    { class: index > state.step && "later" },
  ];
  const scaled = model.scale_output ? "\\mark{\\frac{y}{\\sqrt{d_model}}}" : "y";
  const tableWidth = model.target_embedding_width ?? trace.row("decoder.embeddings", 0).length;
  const vector = trace.row("decoder.output", 0).length === tableWidth ? scaled : `${scaled} \\mark{W_proj}`;
  const logits = `logits = ${vector} ${model.tie_output ? "E^T" : "\\mark{W_out}"}${model.output_bias ? " \\mark{+ b}" : ""}`;
  const look = () => {
    set({ kind: "cross", token: state.step });
    scrollToStage("attention");
  };
  return [
    stageOpening(
      trace,
      5,
      data.scored ? "Scoring the given translation" : "Writing the translation",
      "3.1, 3.4",
      "The decoder reads the translation so far, shifted right by a start token. Its output ",
      math("y"),
      ` at the last position gives a logit to each of ${model.target_vocab_size.toLocaleString("en")} tokens. One is taken and fed back in, until that one is the end token.`,
    ),
    formulas(logits, "P(next token) = softmax(logits)"),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        el("h3", {}, `Step ${state.step + 1} of ${steps.length}`),
        el(
          "span",
          { class: "buttons" },
          move("back", "← Back", state.step - 1),
          move("forward", "Next →", state.step + 1),
        ),
      ),
      el(
        "div",
        { class: "timeline" },
        el("div", { class: "key", "aria-hidden": "true" }, el("span", {}, "reads"), el("span", {}, "writes")),
        choices("step", "Step", steps.map(column), state.step, (index) => set({ step: index }), "steps"),
      ),
      steps.some(({ rank }) => rank > 1) &&
        el("p", { class: "hint" }, "* Not the likeliest token at its step."),
      vectorRow(["the decoder's output ", math("y")], trace.row("decoder.output", state.step)),
      el(
        "div",
        { class: "decision" },
        el("div", { class: "scroll", id: "candidates" }, candidateTable(view)),
        el(
          "div",
          {},
          el("p", { id: "reason", class: step.rank > 1 && "note" }, reason(trace, step)),
          continueWith && el("p", {}, "Click another token, and the model continues from there."),
          el(
            "p",
            {},
            `The mean log-probability of all ${steps.length} tokens is ${number(data.score, 3)}; 0 would be certainty.`,
          ),
          model.attention && el("button", { id: "look", onclick: look }, "See what this step attends to"),
        ),
      ),
    ),
  ];
}
