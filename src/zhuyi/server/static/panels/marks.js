// Source words, coloured by how much attention they got.

import { el } from "../interface/dom.js";

/** Each mark is a `start`, an `end` and a `strength` from 0 to 1. They come in order. */
export function drawMarked(element, text, marks) {
  const parts = [];
  let done = 0;
  for (const { start, end, strength } of marks) {
    const mark = el("mark", {}, text.slice(start, end));
    mark.style.setProperty("--strength", `${Math.round(100 * strength)}%`);
    parts.push(text.slice(done, start), mark);
    done = end;
  }
  element.replaceChildren(...parts, text.slice(done));
}
