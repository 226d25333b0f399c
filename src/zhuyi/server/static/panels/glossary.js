// The user's terms, typed as `term = translation` or pasted from a spreadsheet's two columns.

import { byId } from "../interface/dom.js";
import { say } from "../interface/locale.js";
import { preferences } from "../interface/preferences.js";

export class Glossary {
  #input = byId("glossary");

  constructor(pauseMilliseconds, onChange) {
    let timer;
    this.#input.value = preferences.get("glossary") ?? "";
    const edited = ({ isComposing }) => {
      clearTimeout(timer);
      if (isComposing) return;
      preferences.set("glossary", this.#input.value);
      timer = setTimeout(() => {
        this.draw();
        onChange();
      }, pauseMilliseconds);
    };
    this.#input.oninput = edited;
    this.#input.addEventListener("compositionend", edited);
    byId("show-glossary").onclick = () => {
      const card = byId("glossary-card");
      card.hidden = !card.hidden;
      byId("show-glossary").ariaExpanded = !card.hidden;
      if (!card.hidden) this.#input.focus();
    };
  }

  /** For each line its sides, which are none if it is blank. */
  get #rows() {
    const sides = (line) => line.split(line.includes("\t") ? "\t" : /[=＝](.*)/, 2).map((side) => side.trim());
    return this.#input.value.toWellFormed().split("\n").map((line) => (line.trim() ? sides(line) : []));
  }

  get terms() {
    return Object.fromEntries(this.#rows.filter(([term, translation]) => term && translation));
  }

  draw() {
    const faulty = this.#rows.findIndex((sides) => sides.length && !(sides[0] && sides[1]));
    byId("glossary-problem").textContent = faulty < 0 ? "" : say("badTerm", faulty + 1);
    byId("term-count").textContent = Object.keys(this.terms).length || "";
  }
}
