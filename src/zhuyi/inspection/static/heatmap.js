// One head's weights as an SVG heatmap, which can be saved. svg.py draws the same figure from Python.

import { bare, el, number, range, svg, withTip } from "./dom.js";
import { say } from "./locale.js";

const CELL = 20;
const LABEL_GAP = 6;
const SCALE_STEPS = 10;
const SCALE_ROOM = 42;
const CAPTION_LINE = 16;
const UPRIGHT = /[\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]/u;

/** Generous, because whoever opens a saved figure may have other fonts. */
function roomFor(texts) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = "bold 12px sans-serif";
  return Math.ceil(1.15 * Math.max(...texts.map((text) => context.measureText(text).width))) + 2 * LABEL_GAP;
}

/** Chinese stays upright and runs downwards; anything else is turned on its side. */
function columnLabel(token, key) {
  const letters = [...bare(token)];
  if (!letters.every((letter) => UPRIGHT.test(letter))) {
    return svg("text", { transform: `translate(${key * CELL + 14} ${-LABEL_GAP}) rotate(-90)` }, bare(token));
  }
  const placed = (letter, at) =>
    svg("tspan", { x: (key + 0.5) * CELL, y: (at + 1 - letters.length) * 12 - LABEL_GAP }, letter);
  return svg("text", { "text-anchor": "middle" }, letters.map(placed));
}

function box(x, y, attributes) {
  return svg("rect", { x, y, width: CELL, height: CELL, ...attributes });
}

/**
 * From a weight to an opacity, and back. `enhanced` gives full colour to the head's largest weight, since a
 * head that spreads its attention has only small ones. Where that one is large, a square root lifts the rest.
 */
function shading(weights, enhanced) {
  const largest = Math.max(...weights.map((row) => Math.max(...row)));
  const [full, power] = enhanced ? [largest, largest > 0.5 ? 2 : 1] : [1, 1];
  return { opacity: (weight) => (weight / full) ** (1 / power), weight: (opacity) => full * opacity ** power };
}

function colourScale(shade, colour, y) {
  const swatch = (step) =>
    box(12 * step, 0, { width: 12, height: 10, fill: colour, "fill-opacity": step / SCALE_STEPS });
  const tick = (opacity) =>
    svg(
      "text",
      { x: 6 + 12 * SCALE_STEPS * opacity, y: 23, "text-anchor": "middle" },
      Number(shade.weight(opacity).toPrecision(2)),
    );
  return svg(
    "g",
    { class: "scale", transform: `translate(0 ${y})` },
    range(SCALE_STEPS + 1).map(swatch),
    [0, 0.5, 1].map(tick),
  );
}

function cellsOf({ weights, causal, colour }, shade) {
  const across = weights[0].length * CELL;
  const inked = (query, key, opacity) =>
    opacity >= 0.002 && box(key * CELL, query * CELL, { fill: colour, "fill-opacity": opacity.toFixed(3) });
  const mask = (query) =>
    box((query + 1) * CELL, query * CELL, {
      class: "masked",
      width: across - (query + 1) * CELL,
      fill: "#888",
      "fill-opacity": 0.25,
    });
  return svg(
    "g",
    { class: "cells", "shape-rendering": "crispEdges" },
    // Not "transparent", which is no colour in SVG 1.1: drawing programs paint it black.
    box(0, 0, { class: "ground", width: across, height: weights.length * CELL, fill: "none", stroke: "#999" }),
    weights.map((row, query) => [
      Array.from(row, (weight, key) => inked(query, key, shade.opacity(weight))),
      causal && mask(query),
    ]),
  );
}

/** With `chosen` and `choose`, its cells can be clicked. Without, it is a figure with a caption. */
export function heatmap(figure, chosen, choose) {
  const { weights, queries, keys, causal, colour, title, remark } = figure;
  const shade = shading(weights, figure.enhanced);
  const caption = choose ? [] : [title, remark];
  const [left, top] = [queries, keys].map((tokens) => roomFor(tokens.map(bare)));
  const [across, down] = [keys.length * CELL, queries.length * CELL];
  const width = Math.max(left + Math.max(across, 7.5 * CELL) + LABEL_GAP, roomFor(caption));
  const height = top + down + SCALE_ROOM + CAPTION_LINE * caption.length;
  const cells = cellsOf(figure, shade);
  const rowLabel = (token, query) =>
    svg(
      "text",
      {
        x: -LABEL_GAP,
        y: query * CELL + 14,
        "text-anchor": "end",
        "font-weight": query === chosen?.token && "bold",
        onclick: choose && (() => choose(query)),
      },
      bare(token),
    );
  const captionLine = (text, line) =>
    svg("text", { x: LABEL_GAP, y: top + down + SCALE_ROOM + 9 + CAPTION_LINE * line }, text);
  if (choose) {
    const cellAt = (x, y) => [Math.floor(y * queries.length), Math.floor(x * keys.length)];
    const shown = (query, key) => (causal && key > query ? say("masked") : number(weights[query][key], 3));
    const describe = (query, key) => `${bare(queries[query])} → ${bare(keys[key])}: ${shown(query, key)}`;
    withTip(
      cells,
      (x, y) => describe(...cellAt(x, y)),
      (x, y) => choose(...cellAt(x, y)),
    );
  }
  return svg(
    "svg",
    {
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      "font-family": "sans-serif",
      "font-size": 12,
      role: "img",
      "aria-label": title,
    },
    !choose && [svg("title", {}, title), box(0, 0, { width, height, fill: "#fff" })],
    svg(
      "g",
      { transform: `translate(${left} ${top})` },
      queries.map(rowLabel),
      keys.map(columnLabel),
      cells,
      choose && [
        box(0, chosen.token * CELL, { class: "chosen", width: across }),
        box(chosen.key * CELL, chosen.token * CELL, { class: "chosen" }),
      ],
      colourScale(shade, colour, down + 10),
    ),
    caption.map(captionLine),
  );
}

export function saveHeatmap(figure, name) {
  const text = `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(heatmap(figure))}`;
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
