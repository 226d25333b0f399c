// Source words, coloured by how much attention they got.

import { el } from "../interface/dom.js";

/** Each mark is a `start`, an `end` and a `strength` from 0 to 1. They come in order. */
export function drawMarked(element, text, marks) {
  const parts = [];
  let done = 0;
  for (const { start, end, strength, className = "" } of marks) {
    const mark = el("mark", { className }, text.slice(start, end));
    mark.style.setProperty("--strength", `${Math.round(100 * strength)}%`);
    parts.push(text.slice(done, start), mark);
    done = end;
  }
  element.replaceChildren(...parts, text.slice(done));
}

/** Marks for the words of `source` that the warnings quote as left out. */
export function omissions(source, warnings) {
  const warning = warnings.find(({ kind }) => kind === "omitted");
  const quoted = warning?.message.match(/“(.+)”/s)?.[1];
  // An ellipsis stands for protected text, or for the middle of a long passage.
  const found = quoted && source.match(new RegExp(quoted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/…+/g, ".+?"), "s"));
  return found ? [{ start: found.index, end: found.index + found[0].length, strength: 0, className: "omitted" }] : [];
}
