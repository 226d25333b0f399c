// What surrounds the stages: the sentence and the model above, and the bar that stays in view.

import { bare, el, menu, number, range, scrollToStage } from "./dom.js";
import { departuresOf, phrase, subscripted } from "./formula.js";
import { inLocale, languageName, say } from "./locale.js";
import { KINDS } from "./trace.js";

const STAGES = ["input", "attention", "head", "layer", "output"];

function outline({ kind, encoder_layers: below, decoder_layers: above, cell, heads }) {
  if (kind === "rnn") return say("rnnOutline", below, above, cell.toUpperCase());
  return kind === "attention_only" ? say("attentionOnlyOutline") : say("transformerOutline", below, above, heads);
}

/** Where the translation came from. */
function provenance({ data, beam, setup }) {
  if (data.scored) return say("givenScore", number(data.score, 3));
  const search = data.decoding.sample ? say("sampled") : beam > 1 ? say("beam", beam) : say("greedy");
  const overruled = data.steps.filter(({ rank, given }) => rank > 1 && !given).length;
  const found = overruled ? say(overruled === 1 ? "passedOverOnce" : "passedOver", search, overruled) : search;
  return [found, forcedName(setup)].filter(Boolean).join(" · ");
}

function departureTable(departures) {
  if (departures.length === 0) return el("p", { class: "hint" }, say("asInPaper"));
  const row = ({ paper, model }) => el("tr", {}, el("td", {}, subscripted(paper)), el("td", {}, subscripted(model)));
  return el(
    "details",
    {},
    el("summary", {}, say(departures.length === 1 ? "departsOnce" : "departs", departures.length)),
    el(
      "table",
      {},
      el("thead", {}, el("tr", {}, el("th", {}, say("thePaper")), el("th", {}, say("thisModel")))),
      el("tbody", {}, departures.map(row)),
    ),
  );
}

export function summary({ trace, switchLocale }) {
  const { data, model } = trace;
  const side = (id, language, text, remark) =>
    el("div", {}, el("small", {}, languageName(language), remark), el("p", { id, lang: language, dir: "auto" }, text));
  return [
    el(
      "div",
      { class: "masthead" },
      el("h1", {}, el("span", { lang: "zh" }, "注意"), " ", say("title")),
      el("span", {}, el("b", {}, data.model), ` · ${outline(model)} · ${say("width", model.d_model)}`),
      el("button", { id: "locale", lang: inLocale("zh-Hans", "en"), onclick: switchLocale }, say("otherLocale")),
    ),
    el(
      "div",
      { class: "sentences" },
      side("source", data.source_language, data.source),
      side("translation", data.target_language, data.translation, ` · ${provenance(trace)}`),
    ),
    inLocale(data.notes, data.chinese.notes).map((note) => el("p", { class: "note" }, note)),
    departureTable(departuresOf(trace)),
  ];
}

export function controls({ state, trace, set }) {
  const counted = (count) => range(count).map((index) => [index, index]);
  // Buttons, because in a notebook's frame a link to #id would load the notebook's own address.
  const jump = (id, index) =>
    el(
      "button",
      { id: `to-${id}`, "aria-label": say(`${id}Link`), onclick: () => scrollToStage(id) },
      el("b", {}, index + 1),
      el("span", {}, say(`${id}Link`)),
    );
  const tokenName = (token, index) => [
    index,
    state.kind === "encoder"
      ? bare(token)
      : `${bare(token)} → ${bare(trace.data.decoder_output.tokens[index])}`,
  ];
  const field = (name, options) =>
    menu(`choose-${name}`, say(`${name}Menu`), options, state[name], (value) => set({ [name]: value }));
  const kinds = KINDS.map((kind) => [kind, say(kind)]);
  return [
    el("div", { class: "jumps" }, STAGES.map(jump)),
    el(
      "div",
      { class: "selection" },
      field("kind", kinds),
      trace.layers(state.kind) > 0 && [
        field("layer", counted(trace.layers(state.kind))),
        field("head", counted(trace.headCount(state.kind))),
      ],
      field("token", trace.inputs(state.kind).tokens.map(tokenName)),
    ),
  ];
}

function forcedName({ given, prefix }) {
  if (given) return say("allForced");
  return prefix.length > 0 && say(prefix.length === 1 ? "oneForced" : "manyForced", prefix.length);
}

/** What came of the changes. Forced tokens hide what a head does, so the model's own translation is there too. */
function outcome({ data, setup }, { data: before }) {
  const written = (text) => el("b", { lang: data.target_language, dir: "auto" }, text);
  const compared = (text, earlier) =>
    el("small", {}, text === earlier ? say("asBefore") : phrase("was", el("bdi", {}, earlier)));
  const isForced = Boolean(forcedName(setup));
  const change = data.scored
    ? el("small", {}, say("scoreWas", number(data.score, 3), number(before.score, 3)))
    : compared(data.translation, before.translation);
  const own = [written(data.own_translation), " ", compared(data.own_translation, before.own_translation)];
  return [
    el("div", {}, written(data.translation), " ", change),
    isForced && setup.off.length > 0 && el("div", { id: "unforced" }, phrase("unforced", own)),
  ];
}

/** What has been changed, each with the button that undoes it, and what came of it. */
export function experimentBar({ trace, experiment }) {
  const { wanted, original, isAltered, isLive } = experiment;
  const chip = (id, name, title, onclick) =>
    isLive ? el("button", { id, title: say(title), onclick }, `${name} ×`) : el("mark", {}, name);
  const headChip = ([kind, layer, head]) =>
    chip(`restore-${kind}-${layer}-${head}`, say("headOff", say(kind), layer, head), "restoreHead", () =>
      experiment.toggleHead(kind, layer, head),
    );
  const forced = forcedName(wanted);
  if (!isAltered && !forced && wanted.off.length === 0) return [];
  return el(
    "div",
    { class: "experiment" },
    el("div", { class: "outcome" }, trace !== original && outcome(trace, original)),
    forced && chip("release", forced, "release", () => experiment.release()),
    wanted.off.map(headChip),
    isAltered && el("button", { id: "reset", onclick: () => experiment.reset() }, say("undoAll")),
  );
}

export function precision({ trace: { data } }) {
  return phrase("precision", 2 * data.arrays.levels + 1, el("code", {}, "zhuyi inspect --json --tensors"));
}
