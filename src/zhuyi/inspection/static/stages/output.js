// Stage 5: the translation, a token at a time.

import { bare, choices, el, meter, number, percent, piece, quoted, scrollToStage, total } from "../dom.js";
import { formulas, phrase, stageOpening } from "../formula.js";
import { say, sentences } from "../locale.js";
import { vectorRow } from "../strips.js";

/** Why the token of this step was taken, where that needs saying. */
function reason({ beam, data: { decoding, scored, steps, forced_length } }, step) {
  const { taken, rank, given, candidates } = step;
  const token = quoted(taken.token);
  if (steps.indexOf(step) < forced_length) return sentences(phrase("namesLanguage", token), say("tagIsGiven"));
  const opinion = say(rank === 1 ? "modelAgrees" : "modelRanks", rank);
  if (given) return sentences(phrase(scored ? "fromGiven" : "chosenFor", token), opinion);
  if (rank === 1) return phrase(candidates[0].allowed ? "likeliest" : "likeliestAllowed", token);
  const rival = candidates.find((candidate) => candidate.allowed);
  const search = decoding.sample ? "samplingTook" : beam > 1 ? "beamTook" : "searchTook";
  return phrase(search, token, rank, rival ? quoted(rival.token) : say("otherTokens"), beam);
}

function mayContinue({ state, trace, experiment }) {
  return experiment.isLive && state.step >= trace.data.forced_length;
}

function candidateTable(view) {
  const { state, trace, experiment } = view;
  const { taken, candidates } = trace.data.steps[state.step];
  const listed = candidates.some(({ id }) => id === taken.id) ? candidates : [...candidates, taken];
  const row = ({ id, token, logit, probability, allowed }) => {
    const isTaken = id === taken.id;
    const name = piece(token);
    const onclick = () => experiment.continueWith(state.step, id);
    return el(
      "tr",
      { class: isTaken ? "taken" : !allowed && "masked" },
      el(
        "th",
        { scope: "row" },
        mayContinue(view) && allowed && !isTaken
          ? el(
              "button",
              { id: `next-${id}`, class: "next", title: say("continueFrom"), onclick },
              name,
            )
          : name,
      ),
      el("td", {}, number(logit)),
      el("td", { class: "weight" }, meter(probability, percent(probability))),
      el("td", { class: "remark" }, isTaken ? say("taken") : !allowed && say("notAllowed")),
    );
  };
  const others = Math.max(0, 1 - total(listed.map(({ probability }) => probability)));
  const count = trace.model.target_vocab_size - listed.length;
  return el(
    "table",
    { class: "candidates" },
    el(
      "thead",
      {},
      el(
        "tr",
        {},
        el("th", {}, say("nextToken")),
        el("th", {}, "logit"),
        el("th", { class: "weight" }, say("probability")),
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
        el("th", { colspan: 2 }, say("others", count)),
        el("td", { class: "weight" }, meter(others, percent(others), "var(--faint)")),
        el("td"),
      ),
    ),
  );
}

export function outputStage(view) {
  const { state, trace, set } = view;
  const { model, data } = trace;
  const { steps } = data;
  const step = steps[state.step];
  const move = (id, to) => {
    const possible = to >= 0 && to < steps.length;
    return el(
      "button",
      { id, "aria-disabled": String(!possible), onclick: () => possible && set({ step: to }) },
      say(id),
    );
  };
  const column = ({ taken, rank, given }, index) => [
    index,
    [
      el("bdi", { class: "read" }, bare(data.decoder_input.tokens[index])),
      el("bdi", { class: given ? "written forced" : "written" }, bare(taken.token)),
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
      data.scored ? "scoringStage" : "writingStage",
      "3.1, 3.4",
      phrase("outputLead", model.target_vocab_size),
    ),
    formulas(logits, `P(${say("nextToken")}) = softmax(logits)`),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        el("h3", {}, say("stepOf", state.step + 1, steps.length)),
        el(
          "span",
          { class: "buttons" },
          move("back", state.step - 1),
          move("forward", state.step + 1),
        ),
      ),
      el(
        "div",
        { class: "timeline" },
        el("div", { class: "key", "aria-hidden": "true" }, el("span", {}, say("reads")), el("span", {}, say("writes"))),
        choices("step", say("step"), steps.map(column), state.step, (index) => set({ step: index }), "steps"),
      ),
      el(
        "p",
        { class: "hint" },
        sentences(
          steps.some(({ given }) => given) && phrase("forcedHint", el("span", { class: "forced" }, say("forced"))),
          steps.some(({ rank }) => rank > 1) && say("notLikeliest"),
        ),
      ),
      vectorRow(phrase("decoderOutput"), trace.row("decoder.output", state.step)),
      el(
        "div",
        { class: "decision" },
        el("div", { class: "scroll", id: "candidates" }, candidateTable(view)),
        el(
          "div",
          {},
          el("p", { id: "reason", class: step.rank > 1 && "note" }, reason(trace, step)),
          mayContinue(view) && el("p", {}, say("continueHint")),
          el("p", {}, say("meanScore", steps.length - data.forced_length, number(data.score, 3))),
          model.attention && el("button", { id: "look", onclick: look }, say("look")),
        ),
      ),
    ),
  ];
}
