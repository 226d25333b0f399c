// What surrounds the stages: the sentence and the model above, and the bar that stays in view.

import { bare, el, menu, number, range, scrollToStage } from "./dom.js";
import { subscripted } from "./formula.js";

const STAGE_LINKS = {
  input: "Tokens",
  attention: "Attention",
  head: "One head",
  layer: "The layer",
  output: "Output",
};

function languageName(tag) {
  try {
    return new Intl.DisplayNames(["en"], { type: "language" }).of(tag);
  } catch {
    return tag; // a small language's code that the browser thinks malformed
  }
}

function outline(model) {
  const layers = `${model.encoder_layers} + ${model.decoder_layers}`;
  if (model.kind === "rnn") return `${layers} ${model.cell.toUpperCase()} layers`;
  return model.kind === "attention_only" ? "attention only" : `${layers} layers · ${model.heads} heads`;
}

export function summary({ trace }) {
  const { data, model } = trace;
  const side = (id, language, text, remark) =>
    el(
      "div",
      {},
      el("small", {}, languageName(language), remark),
      el("p", { id, lang: language, dir: "auto" }, text),
    );
  const overruled = data.steps.filter(({ rank, given }) => rank > 1 && !given).length;
  const search = data.decoding.sample ? "sampled" : trace.beam > 1 ? `beam of ${trace.beam}` : "greedy";
  const remark = data.scored
    ? `given, mean log-probability ${number(data.score, 3)}`
    : `${search}${overruled ? `, which passed over the likeliest token ${overruled === 1 ? "once" : `${overruled} times`}` : ""}`;
  const differences = data.departures.length;
  const row = (departure) =>
    el("tr", {}, el("td", {}, subscripted(departure.paper)), el("td", {}, subscripted(departure.model)));
  return [
    el(
      "div",
      { class: "masthead" },
      el("h1", {}, el("span", { lang: "zh" }, "注意"), " Zhuyi inspector"),
      el(
        "span",
        {},
        el("b", {}, data.model),
        ` · ${outline(model)} · width ${model.d_model}`,
      ),
    ),
    el(
      "div",
      { class: "sentences" },
      side("source", data.source_language, data.source),
      side("translation", data.target_language, data.translation, ` · ${remark}`),
    ),
    data.notes.map((note) => el("p", { class: "note" }, note)),
    differences
      ? el(
          "details",
          {},
          el(
            "summary",
            {},
            `This model departs from the base model of “Attention Is All You Need” in ${differences === 1 ? "one way" : `${differences} ways`}`,
          ),
          el(
            "table",
            {},
            el("thead", {}, el("tr", {}, el("th", {}, "The paper"), el("th", {}, "This model"))),
            el("tbody", {}, data.departures.map(row)),
          ),
        )
      : el(
          "p",
          { class: "hint" },
          "This is the architecture of the base model of “Attention Is All You Need”.",
        ),
  ];
}

export function controls({ state, trace, set }) {
  const counted = (count) => range(count).map((index) => [index, index]);
  // Buttons, because in a notebook's frame a link to #id would load the notebook's own address.
  const jump = ([id, name], index) =>
    el(
      "button",
      { id: `to-${id}`, "aria-label": name, onclick: () => scrollToStage(id) },
      el("b", {}, index + 1),
      el("span", {}, name),
    );
  const tokenName = (token, index) => [
    index,
    state.kind === "encoder"
      ? bare(token)
      : `${bare(token)} → ${bare(trace.data.decoder_output.tokens[index])}`,
  ];
  const field = (name, label, options) =>
    menu(`choose-${name}`, label, options, state[name], (value) => set({ [name]: value }));
  return [
    el("div", { class: "jumps" }, Object.entries(STAGE_LINKS).map(jump)),
    el(
      "div",
      { class: "selection" },
      field(
        "kind",
        "Attention",
        ["encoder", "decoder", "cross"].map((kind) => [kind, kind]),
      ),
      trace.layers(state.kind) > 0 && [
        field("layer", "Layer", counted(trace.layers(state.kind))),
        field("head", "Head", counted(trace.headCount(state.kind))),
      ],
      field("token", "Token", trace.inputs(state.kind).tokens.map(tokenName)),
    ),
  ];
}

/** What has been changed, and what came of it. */
export function experiment({ trace: { data }, original, toggleHead, reset }) {
  const setup = ({ disabled_heads: off, steps }) =>
    String([off, steps.filter(({ given }) => given).map(({ taken }) => taken.id)]);
  const altered = setup(data) !== setup(original.data);
  if (!altered && data.disabled_heads.length === 0) return [];
  const chip = ([kind, layer, head]) => {
    const name = `${kind}:${layer}:${head} off`;
    return toggleHead
      ? el(
          "button",
          {
            id: `restore-${kind}-${layer}-${head}`,
            title: "Switch it on again",
            onclick: () => toggleHead(kind, layer, head),
          },
          `${name} ×`,
        )
      : el("mark", {}, name);
  };
  const before =
    data.scored && original.data.scored
      ? `scores ${number(data.score, 3)}; it was ${number(original.data.score, 3)}`
      : data.translation === original.data.translation
        ? "as before"
        : ["was ", el("bdi", {}, original.data.translation)];
  return el(
    "div",
    { class: "experiment" },
    altered &&
      el(
        "span",
        {},
        el("b", { lang: data.target_language, dir: "auto" }, data.translation),
        " ",
        el("small", {}, before),
      ),
    data.disabled_heads.map(chip),
    altered && el("button", { id: "reset", onclick: reset }, "Undo all"),
  );
}

export function precision({ trace: { data } }) {
  return [
    "Layers, heads and positions count from 0. Printed numbers are the model's own. To keep this page small, the rest of each vector ",
    `is rounded to ${2 * data.arrays.levels + 1} shades, and marked ≈ under the pointer; `,
    el("code", {}, "zhuyi inspect --json --tensors"),
    " gives it in full. A weight shows where a head looks, which is not proof of why the model chose a word.",
  ];
}
