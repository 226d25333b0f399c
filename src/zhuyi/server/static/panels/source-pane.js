// The text being typed: when it has settled enough to translate, and the marks on its words.

import { settings } from "../client/api.js";
import { byId, el } from "../interface/dom.js";
import { say } from "../interface/locale.js";
import { drawMarked } from "./marks.js";

const LONG_FROM = { characters: 240, lines: 7 };
const EXAMPLES = {
  en: "The animal didn't cross the street because it was too tired.",
  "zh-Hans": "今天天气很好，我们去公园吧。",
};

export class SourcePane {
  #input = byId("source");
  #listeners;
  #timer = null; // runs while a burst of typing lasts
  isComposing = false;

  /** `beforeEdit` is called ahead of each step that can be undone, `onEdit` after any change, and `onSettled` in a pause. */
  constructor(listeners) {
    this.#listeners = listeners;
    const edited = () => {
      this.draw();
      listeners.onEdit();
      this.#stopTimer();
      // An input method's unfinished pinyin is not text yet.
      if (!this.isComposing) this.#timer = setTimeout(() => this.#settle(), this.text.trim() ? settings.frontendTimeout : 0);
    };
    this.#input.oninput = edited;
    this.#input.onbeforeinput = ({ inputType }) => {
      const { selectionStart, selectionEnd } = this.#input;
      const goesOn = this.#timer && selectionStart === selectionEnd && /^(insertText|deleteContent)/.test(inputType);
      if (!goesOn && !this.isComposing) listeners.beforeEdit();
    };
    for (const type of ["compositionstart", "compositionend"]) {
      this.#input.addEventListener(type, () => {
        this.isComposing = type === "compositionstart";
        if (this.isComposing) listeners.beforeEdit();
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

  set(text, caret = text.length) {
    this.#stopTimer();
    this.#input.value = text;
    this.#input.setSelectionRange(caret, caret);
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
    return this.#length > settings.charLimit;
  }

  #stopTimer() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  #settle() {
    this.#stopTimer();
    this.#listeners.onSettled();
  }

  #enter(text) {
    this.#listeners.beforeEdit();
    this.set(text);
    this.#input.focus();
    this.#listeners.onEdit();
    this.#settle();
  }

  offerExamples(isSource) {
    const offered = Object.entries(EXAMPLES).filter(([code]) => isSource(code));
    byId("examples").replaceChildren(...offered.map(([lang, text]) => el("button", { lang, onclick: () => this.#enter(text) }, text)));
  }

  /** The marks' places are counted from `offset`. */
  mark(marks, offset) {
    drawMarked(byId("marks"), this.text, marks.map((mark) => ({ ...mark, start: offset + mark.start, end: offset + mark.end })));
  }

  draw() {
    const [length, limit] = [this.#length, settings.charLimit];
    Object.assign(this.#input, { placeholder: say("prompt"), ariaLabel: say("source") });
    this.mark([]);
    byId("translator").classList.toggle("long", length >= LONG_FROM.characters || this.text.split("\n").length >= LONG_FROM.lines);
    byId("length").textContent = length ? `${length.toLocaleString("en")} / ${limit.toLocaleString("en")}` : "";
    byId("length").classList.toggle("over", length > limit);
    byId("examples").hidden = length > 0;
    byId("clear").disabled = !length;
  }
}
