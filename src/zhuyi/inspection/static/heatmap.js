// One head's weights as an SVG heatmap, which can be saved. svg.py draws the same figure from Python.

import { bare, el, number, range, svg, withTip } from "./dom.js";

const CELL = 20;
const LABEL_GAP = 6;
const UPRIGHT = /[\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]/u;

function labelRoom(tokens) {
  const context = document.createElement("canvas").getContext("2d");
  context.font = "bold 12px sans-serif";
  return (
    Math.ceil(1.1 * Math.max(...tokens.map((token) => context.measureText(bare(token)).width))) +
    2 * LABEL_GAP
  );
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

/** With `chosen` and `choose`, a row is outlined and cells can be clicked. Without, it is a plain figure. */
export function heatmap({ weights, queries, keys, causal, colour, title }, chosen, choose) {
  const [left, top] = [labelRoom(queries), labelRoom(keys)];
  const [across, down] = [keys.length * CELL, queries.length * CELL];
  const [width, height] = [left + Math.max(across, 6 * CELL) + LABEL_GAP, top + down + 30];
  const box = (x, y, attributes) => svg("rect", { x, y, width: CELL, height: CELL, ...attributes });
  const ink = (weight) => ({ fill: colour, "fill-opacity": weight.toFixed(3) });
  const cells = svg(
    "g",
    { class: "cells", "shape-rendering": "crispEdges" },
    box(0, 0, { width: across, height: down, fill: "transparent", stroke: "#888", "stroke-opacity": 0.5 }),
    weights.map((row, query) => [
      Array.from(row, (weight, key) => weight >= 0.002 && box(key * CELL, query * CELL, ink(weight))),
      causal &&
        box((query + 1) * CELL, query * CELL, {
          class: "masked",
          width: across - (query + 1) * CELL,
          fill: "#888",
          "fill-opacity": 0.25,
        }),
    ]),
  );
  const rowLabel = (token, query) =>
    svg(
      "text",
      {
        x: -LABEL_GAP,
        y: query * CELL + 14,
        "text-anchor": "end",
        "font-weight": query === chosen && "bold",
        onclick: choose && (() => choose(query)),
      },
      bare(token),
    );
  const scale = svg(
    "g",
    { transform: `translate(0 ${down + 10})` },
    svg("text", { y: 9 }, "0"),
    range(11).map((step) => box(12 + 8 * step, 0, { width: 8, height: 10, ...ink(step / 10) })),
    svg("text", { x: 105, y: 9 }, "1"),
  );
  if (choose) {
    withTip(cells, (x, y) => {
      const [query, key] = [Math.floor(y * queries.length), Math.floor(x * keys.length)];
      return `${bare(queries[query])} → ${bare(keys[key])}: ${causal && key > query ? "masked" : number(weights[query][key], 3)}`;
    });
    cells.addEventListener("click", (event) => {
      const place = cells.getBoundingClientRect();
      const index = (share, count) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
      choose(
        index((event.clientY - place.top) / place.height, queries.length),
        index((event.clientX - place.left) / place.width, keys.length),
      );
    });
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
      choose && box(0, chosen * CELL, { class: "chosen", width: across }),
      scale,
    ),
  );
}

export function saveHeatmap(figure, name) {
  const text = new XMLSerializer().serializeToString(heatmap(figure));
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
