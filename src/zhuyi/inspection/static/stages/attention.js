// Stage 2: every head at a glance, one head's heatmap, lines between words, and the heads that link two words.

import { bare, checkbox, choices, el, menu, meter, number, quoted, range, svg, total } from "../dom.js";
import { includesHead } from "../experiment.js";
import { formulas, kindName, phrase, stageOpening } from "../formula.js";
import { heatmap, saveHeatmap } from "../heatmap.js";
import { say } from "../locale.js";
import { headColour, pixels } from "../strips.js";
import { KINDS } from "../trace.js";

const LINE_HEIGHT = 20;
const LINKS_LISTED = 6;
const MANY_KEYS = 28; // beyond which the heatmap takes room from its neighbours

function attentionFormula(model, kind) {
  const product =
    { dot: "\\mark{{Q}{K}^T}", scaled_dot: "\\frac{{Q}{K}^T}{\\sqrt{d_k}}" }[model.score] ?? "\\mark{score(Q, K)}";
  const bias = model.positions === "relative" && kind !== "cross" ? " \\mark{+ B}" : "";
  return `Attention(Q, K, V) = softmax(${product}${bias}${kind === "decoder" ? ` + ${say("mask")}` : ""}) V`;
}

/** The red, green and blue of #rrggbb. */
function channels(colour) {
  return colour.match(/[0-9a-f]{2}/g).map((pair) => parseInt(pair, 16));
}

const thumbnails = new WeakMap(); // by the head's weights, so that choosing a token paints none of them again

function thumbnail(trace, kind, layer, head) {
  const weights = trace.weights(kind, layer, head);
  if (!thumbnails.has(weights)) {
    const ink = channels(headColour(head));
    // The square root lets a head that spreads its attention thinly show at this size.
    const paint = (weight, query, key) =>
      kind === "decoder" && key > query ? [136, 136, 136, 64] : [...ink, 255 * Math.sqrt(weight)];
    thumbnails.set(weights, pixels(weights, paint));
  }
  return thumbnails.get(weights);
}

function overview({ state, trace, set, experiment }) {
  const { kind } = state;
  const heads = range(trace.headCount(kind));
  const tile = (layer, head) => {
    const name = say("layerAndHead", layer, head);
    const off = includesHead(experiment.wanted, kind, layer, head);
    const onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const neighbour = document.getElementById(`tile-${layer + step}-${head}`);
      neighbour?.focus();
      neighbour?.click();
    };
    const checked = layer === state.layer && head === state.head;
    const radio = el("input", {
      type: "radio",
      name: "tile",
      id: `tile-${layer}-${head}`,
      "aria-label": name,
      checked,
      onkeydown,
      onchange: () => set({ layer, head }),
    });
    const title = say(off ? "switchOn" : "switchOff", name);
    const onclick = () => {
      set({ layer, head });
      experiment.toggleHead(kind, layer, head);
    };
    return el(
      "div",
      { class: off ? "tile off" : "tile" },
      el("label", { title: off ? say("isOff", name) : name }, radio, thumbnail(trace, kind, layer, head)),
      // The keyboard reaches the same switch beside the heatmap, without a tab stop on every head.
      experiment.isLive &&
        el("button", {
          class: "switch",
          id: `switch-${layer}-${head}`,
          tabindex: -1,
          title,
          "aria-label": title,
          onclick,
        }),
    );
  };
  const grid = el(
    "div",
    {
      class: "overview",
      role: "radiogroup",
      "aria-label": say("everyHead"),
      style: { "--heads": heads.length },
    },
    el("span"),
    heads.map((head) => el("b", { style: { color: headColour(head) } }, head)),
    range(trace.layers(kind)).map((layer) => [el("span", {}, layer), heads.map((head) => tile(layer, head))]),
  );
  return el(
    "figure",
    {},
    el("figcaption", {}, say("everyHead"), el("small", {}, say("gridAxes"))),
    el("div", { class: "scroll", id: "overview" }, grid),
    experiment.isLive && el("p", { class: "hint" }, say("dotHint")),
  );
}

function heatmapPanel({ state, trace, set, experiment }) {
  const { kind, layer, head, enhanced } = state;
  const figure = {
    weights: trace.weights(kind, layer, head),
    queries: trace.queries(kind).tokens,
    keys: trace.keys(kind).tokens,
    causal: kind === "decoder",
    colour: headColour(head),
    enhanced,
    title: say("wholeHead", say(`${kind}Title`), layer, head),
    remark: say(trace.isOff(kind, layer, head) ? "handsOnZeros" : "heatmapAxes"),
  };
  const drawing = heatmap(figure, state, (token, key = state.key) => set({ token, key }));
  // It fills its column, but neither so small that the labels can't be read, nor so large that they shout.
  const width = drawing.getAttribute("width");
  Object.assign(drawing.style, { minWidth: `${0.6 * width}px`, maxWidth: `${1.35 * width}px` });
  const save = () => saveHeatmap(figure, `attention-${kind}-${layer}-${head}.svg`);
  const switchName = say(includesHead(experiment.wanted, kind, layer, head) ? "switchThisOn" : "switchThisOff");
  return el(
    "figure",
    {},
    el("figcaption", {}, say("headCaption", layer, head), el("small", {}, figure.remark)),
    el("div", { class: "scroll", id: "heatmap", style: { "--head": figure.colour } }, drawing),
    el(
      "div",
      { class: "toolbar" },
      el("button", { id: "save", onclick: save }, say("saveSvg")),
      experiment.isLive &&
        el("button", { id: "switch", onclick: () => experiment.toggleHead(kind, layer, head) }, switchName),
      checkbox("enhance", say("enhance"), enhanced, () => set({ enhanced: !enhanced })),
    ),
  );
}

function linesPanel({ state, trace, set }) {
  const { kind, layer, hiddenHeads } = state;
  const [queries, keys] = [trace.queries(kind).tokens, trace.keys(kind).tokens];
  const heads = range(trace.headCount(kind));
  const shown = heads.filter((head) => !hiddenHeads.includes(head) && !trace.isOff(kind, layer, head));
  const height = LINE_HEIGHT * Math.max(queries.length, keys.length);
  const lines = svg("svg", {
    viewBox: `0 0 100 ${height}`,
    height,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  const keyLabels = keys.map((token) => el("bdi", {}, bare(token)));
  const drawFrom = (token) => {
    const line = (head, query, key, weight) => {
      // Each head's line lies a little apart from the others', so that none hides another.
      const y = (row) => LINE_HEIGHT * (row + 0.2 + (0.6 * (head + 0.5)) / heads.length);
      const d = `M0 ${y(query)}C45 ${y(query)} 55 ${y(key)} 100 ${y(key)}`;
      return svg("path", {
        d,
        stroke: headColour(head),
        "stroke-opacity": Math.min(1, 1.2 * weight),
        "stroke-width": 1 + 2 * weight,
      });
    };
    const from = token === null ? range(queries.length) : [token];
    const faintest = token === null ? 0.1 : 0.02;
    lines.replaceChildren();
    for (const head of shown) {
      for (const query of from) {
        trace
          .weights(kind, layer, head)
          [query].forEach(
            (weight, key) => weight >= faintest && lines.append(line(head, query, key, weight)),
          );
      }
    }
    keyLabels.forEach((label, key) => {
      const weight =
        token === null ? 0 : total(shown.map((head) => trace.weights(kind, layer, head)[token][key]));
      label.style.setProperty("--weight", weight / (shown.length || 1));
    });
  };
  const rest = () => drawFrom(state.allLines ? null : state.token);
  rest();
  const options = queries.map((token, query) => [
    query,
    el("bdi", {}, bare(token)),
    { onpointerenter: () => drawFrom(query), onpointerleave: rest },
  ]);
  const toggle = (head) => {
    const hidden = hiddenHeads.includes(head);
    const onclick = () =>
      set({ hiddenHeads: hidden ? hiddenHeads.filter((other) => other !== head) : [...hiddenHeads, head] });
    return el(
      "button",
      {
        id: `lines-head-${head}`,
        "aria-pressed": String(!hidden),
        "aria-label": say("linesOfHead", head),
        style: { "--head": headColour(head) },
        onclick,
      },
      head,
    );
  };
  return el(
    "figure",
    {},
    el("figcaption", {}, say("layerCaption", layer), el("small", {}, say("colourPerHead"))),
    el("div", { class: "legend" }, heads.map(toggle)),
    el(
      "div",
      { class: "lines" },
      choices("line", say("attendingToken"), options, state.token, (token) => set({ token }), "from"),
      lines,
      el("div", { class: "to" }, keyLabels),
    ),
    checkbox("all-lines", say("allLines"), state.allLines, () => set({ allLines: !state.allLines })),
  );
}

function wordAt(words, token) {
  return words.findIndex((word) => token < word.end);
}

function linksPanel({ state, trace, set }) {
  const { kind } = state;
  const [words, others] = [trace.queries(kind).words, trace.keys(kind).words];
  const [from, to] = [wordAt(words, state.token), wordAt(others, state.key)];
  const links = trace.links(kind, words[from], others[to]);
  const wordMenu = (id, label, list, chosen, field) =>
    menu(
      id,
      label,
      list.map((word, index) => [index, word.text]),
      chosen,
      (index) => set({ [field]: list[index].start }),
    );
  const entry = ({ layer, head, weight }) =>
    el(
      "button",
      {
        id: `link-${layer}-${head}`,
        "aria-pressed": String(layer === state.layer && head === state.head),
        onclick: () => set({ layer, head }),
      },
      el("span", {}, say("layerAndHead", layer, head)),
      meter(weight, number(weight), headColour(head)),
    );
  const mean = total(links.map((link) => link.weight)) / links.length;
  return el(
    "div",
    { class: "links" },
    el(
      "div",
      { class: "toolbar" },
      wordMenu("link-from", say("linkFrom"), words, from, "token"),
      wordMenu("link-to", say("linkTo"), others, to, "key"),
    ),
    el("div", { class: "ranking" }, links.slice(0, LINKS_LISTED).map(entry)),
    el(
      "p",
      { class: "hint" },
      phrase("linkHint", quoted(words[from].text), quoted(others[to].text), links.length, number(mean, 3)),
    ),
  );
}

export function attentionStage(view) {
  const { state, trace, set } = view;
  const kinds = KINDS.map((kind) => [kind, say(`${kind}Title`)]);
  return [
    stageOpening(trace, 2, "attentionStage", "3.2", say("attentionLead"), say(`${state.kind}Lead`)),
    formulas(attentionFormula(trace.modelOf(state.kind), state.kind)),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        choices("kind", say("kindOfAttention"), kinds, state.kind, (kind) => set({ kind })),
      ),
      trace.layers(state.kind)
        ? el(
            "div",
            { class: trace.keys(state.kind).ids.length > MANY_KEYS ? "panels wide" : "panels" },
            el("div", {}, overview(view), linksPanel(view)),
            heatmapPanel(view),
            linesPanel(view),
          )
        : el("p", { class: "note" }, say("lacksKind", kindName(state.kind))),
    ),
  ];
}
