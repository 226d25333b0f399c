// The text being typed: when it has settled enough to translate, and the marks on its words.

import { byId, el } from "../interface/dom.js";
import { say } from "../interface/locale.js";
import { drawMarked } from "./marks.js";

const SMALL_TYPE_FROM = 240; // characters
const EXAMPLES = {
  en: "The animal didn't cross the street because it was too tired.",
  "zh-Hans": "今天天气很好，我们去公园吧。",
};

export class SourcePane {
  #input = byId("source");
  #settings;
  #onSettled;
  #timer;
  isComposing = false;

  constructor(settings, onEdit, onSettled) {
    this.#settings = settings;
    this.#onSettled = onSettled;
    const edited = () => {
      this.draw();
      onEdit();
      clearTimeout(this.#timer);
      // An input method's unfinished pinyin is not text yet.
      if (!this.isComposing) this.#timer = setTimeout(onSettled, this.text.trim() ? settings.frontendTimeout : 0);
    };
    this.#input.oninput = edited;
    for (const type of ["compositionstart", "compositionend"]) {
      this.#input.addEventListener(type, () => {
        this.isComposing = type === "compositionstart";
        edited();
      });
    }
    this.#input.onkeydown = (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) this.#settle();
    };
    byId("clear").onclick = () => this.#enter("");
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.draw();
  }

  get caret() {
    return this.#input.selectionStart;
  }

  set language(code) {
    this.#input.lang = byId("marks").lang = code;
  }

  get #length() {
    return [...this.text].length;
  }

  get isTooLong() {
    return this.#length > this.#settings.charLimit;
  }

  #settle() {
    clearTimeout(this.#timer);
    this.#onSettled();
  }

  #enter(text) {
    this.text = text;
    this.#input.focus();
    this.#settle();
  }

  offerExamples(isSource) {
    const offered = Object.entries(EXAMPLES).filter(([code]) => isSource(code));
    byId("examples").replaceChildren(...offered.map(([lang, text]) => el("button", { lang, onclick: () => this.#enter(text) }, text)));
  }

  /** The marks' places are counted from `offset`. */
  mark(marks, offset) {
    drawMarked(byId("marks"), this.text, marks.map(({ start, end, strength }) => ({ start: offset + start, end: offset + end, strength })));
  }

  draw() {
    const [length, limit] = [this.#length, this.#settings.charLimit];
    Object.assign(this.#input, { placeholder: say("prompt"), ariaLabel: say("source") });
    this.mark([]);
    byId("translator").classList.toggle("long", length >= SMALL_TYPE_FROM);
    byId("length").textContent = length ? `${length.toLocaleString("en")} / ${limit.toLocaleString("en")}` : "";
    byId("length").classList.toggle("over", length > limit);
    byId("examples").hidden = length > 0;
    byId("clear").disabled = !length;
  }
}
