// The user's terms, typed as `term = translation` or pasted from a spreadsheet's two columns.

import { settings } from "../client/api.js";
import { byId, el } from "../interface/dom.js";
import { say } from "../interface/locale.js";
import { preferences } from "../interface/preferences.js";

const SIGN = /[=＝]+[>＞]?|-+>|[→⇒]/;
const AT_THE_FIRST_SIGN = new RegExp(`(?:${SIGN.source})(.*)`);
const AT_TABS = new RegExp(`(?:\\s(?:${SIGN.source}))? *\\t\\s*`);
const VISIBLE = /[^\s\p{C}]/u;
const MOST_FAULTS_SHOWN = 5;

/** The `terms` that the server will take, and for each other line one of `faults`: a phrase's key and its values. */
function read(text) {
  const [terms, faults] = [new Map(), []];
  text.toWellFormed().split("\n").forEach((written, index) => {
    const line = written.trim();
    if (!line) return;
    const [term = "", translation = ""] = line.split(line.includes("\t") ? AT_TABS : AT_THE_FIRST_SIGN, 2).map((side) => side.trim());
    if (!VISIBLE.test(term) || !VISIBLE.test(translation)) faults.push(["badTerm", index + 1]);
    else if ([term, translation].some((side) => [...side].length > settings.termCharLimit)) faults.push(["longTerm", index + 1, settings.termCharLimit]);
    else if (terms.size >= settings.glossaryLimit && !terms.has(term)) faults.push(["surplusTerm", index + 1, settings.glossaryLimit]);
    else terms.set(term, translation);
  });
  return { terms, faults };
}

export class Glossary {
  #input = byId("glossary");

  constructor(onChange) {
    let timer;
    const settleSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(() => {
        this.draw();
        onChange();
      }, settings.frontendTimeout);
    };
    const edited = ({ isComposing }) => {
      if (isComposing) return clearTimeout(timer);
      preferences.set("glossary", this.#input.value);
      settleSoon();
    };
    // All tabs share one glossary, so each takes up the others' changes before it can make its own.
    let seen = (this.#input.value = preferences.get("glossary") ?? "");
    const catchUp = () => {
      const stored = preferences.get("glossary") ?? "";
      if (stored === seen) return;
      seen = this.#input.value = stored;
      settleSoon();
    };
    for (const type of ["input", "compositionend"]) {
      this.#input.addEventListener(type, (event) => {
        edited(event);
        seen = preferences.get("glossary") ?? "";
      });
    }
    for (const type of ["storage", "focusin", "pageshow"]) addEventListener(type, catchUp); // a sleeping tab hears of no storage
    byId("show-glossary").onclick = () => {
      const card = byId("glossary-card");
      card.hidden = !card.hidden;
      byId("show-glossary").ariaExpanded = !card.hidden;
      if (!card.hidden) this.#input.focus();
    };
  }

  get terms() {
    return Object.fromEntries(read(this.#input.value).terms);
  }

  draw() {
    const { terms, faults } = read(this.#input.value);
    byId("glossary-problem").replaceChildren(...faults.slice(0, MOST_FAULTS_SHOWN).map((fault) => el("p", {}, say(...fault))));
    byId("term-count").textContent = terms.size || "";
  }
}
