// Vectors and matrices as colour. A value sets the opacity, so one drawing suits light and dark pages.

import { bare, el, number, withTip } from "./dom.js";
import { inLocale, say } from "./locale.js";

const POSITIVE = [234, 108, 24];
const NEGATIVE = [47, 118, 230];
const PRINTED_FEATURES = 3; // as in packing.py
const MOST_CRISP_COLUMNS = 256;
const HEAD_COLOURS = ["#2f76e6", "#e8710a", "#169c5a", "#d6409f", "#8e62e8", "#0c9fb3", "#e0413c", "#a38b00"];

/** As #rrggbb, which every drawing program reads. A canvas gives that for any colour. */
function hexadecimal(fillStyle) {
  return Object.assign(document.createElement("canvas").getContext("2d"), { fillStyle }).fillStyle;
}

export function headColour(head) {
  return (HEAD_COLOURS[head] ??= hexadecimal(`hsl(${Math.round(head * 137.5) % 360} 60% 50%)`));
}

/** The size that gets full colour. A few huge features would otherwise leave all the rest blank. */
export function fullColourAt(rows) {
  let [sum, count, peak] = [0, 0, 0];
  for (const row of rows) for (const value of row) peak = Math.max(peak, Math.abs(value));
  for (const row of rows) {
    for (const value of row) {
      sum += Math.abs(value);
      count += value !== 0;
    }
  }
  return Math.min(peak, (3 * sum) / count) || 1;
}

/** A canvas with a pixel for each number. `paint(value, row, column)` gives [red, green, blue, opacity]. */
export function pixels(rows, paint, attributes) {
  const [width, height] = [rows[0].length, rows.length];
  const canvas = el("canvas", { width, height, ...attributes });
  const image = new ImageData(width, height);
  rows.forEach((row, y) =>
    row.forEach((value, x) => image.data.set(paint(value, y, x), 4 * (y * width + x))),
  );
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function signed(scale) {
  return (value) => [...(value < 0 ? NEGATIVE : POSITIVE), (255 * Math.abs(value)) / scale];
}

function featureText(vector, x) {
  const feature = Math.floor(x * vector.length);
  const value = vector[feature];
  const shown = feature < PRINTED_FEATURES ? `= ${number(value)}` : `≈ ${number(Number(value.toPrecision(2)))}`;
  return `${say("feature", feature)} ${shown}`;
}

export function strip(vector, scale = fullColourAt([vector])) {
  const canvas = pixels([vector], signed(scale), {
    class: "strip",
    role: "img",
    "aria-label": say("numbers", vector.length),
  });
  return withTip(canvas, (x) => featureText(vector, x));
}

/** Shrunk crisply, a wide matrix would lose columns: all the sines of a stretch, say, and show false bands. */
function blendedAcross(canvas) {
  const tall = Object.assign(canvas.cloneNode(), { height: canvas.height * 14 });
  const context = Object.assign(tall.getContext("2d"), { imageSmoothingEnabled: false });
  context.drawImage(canvas, 0, 0, tall.width, tall.height);
  tall.classList.add("blended");
  return tall;
}

/** A row for each token. */
export function matrix(rows, tokens, scale, label, choose) {
  const drawn = pixels(rows, signed(scale), { class: "matrix", role: "img", "aria-label": label });
  const canvas = drawn.width > MOST_CRISP_COLUMNS ? blendedAcross(drawn) : drawn;
  const rowAt = (y) => Math.floor(y * rows.length);
  const describe = (x, y) => `${bare(tokens[rowAt(y)])}${inLocale(", ", "，")}${featureText(rows[rowAt(y)], x)}`;
  return withTip(canvas, describe, (_, y) => choose(rowAt(y)));
}

export function digits(vector) {
  const printed = Array.from(vector.subarray(0, PRINTED_FEATURES), (value) => el("span", {}, number(value)));
  return el("span", { class: "digits" }, printed, vector.length > PRINTED_FEATURES && el("span", {}, "…"));
}

/** A name, the vector as colour, and its first numbers. */
export function vectorRow(label, vector, scale, picture = strip(vector, scale)) {
  return el("div", { class: "vector" }, el("span", { class: "name" }, label), picture, digits(vector));
}

export function colourKey(scale) {
  const ends = scale ? [number(-scale), `+${number(scale)}`] : [say("negative"), say("positive")];
  return el("span", { class: "colour-key" }, ends[0], el("span", {}), ends[1]);
}
