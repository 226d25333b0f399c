// The translation: its sentences, their warnings, and the word that the pointer or the keyboard is on.

import { byId, el } from "../interface/dom.js";
import { say, sayWarning } from "../interface/locale.js";
import { shown } from "../state/choices.js";
import { origin } from "./sentence-card.js";

const NOTHING = { pieces: [], sentences: [] };

export class ResultPane {
  #output = byId("result");
  #onPoint;
  #onSelect;
  #elements = []; // for each sentence
  #words = new Map(); // from a word's element to its sentence's index and its sources, in reading order
  #pointed = null;
  result = NOTHING;
  current = 0;

  /** `onPoint` is called when `pointed` changes, and `onSelect` when the current sentence does. */
  constructor(onPoint, onSelect) {
    this.#onPoint = onPoint;
    this.#onSelect = onSelect;
    this.#output.onpointerover = ({ target }) => this.#point(target);
    this.#output.onpointerleave = ({ pointerType }) => pointerType === "mouse" && this.#point(null); // a tap's mark stays
    this.#output.onblur = () => this.#point(null);
    this.#output.onpointerdown = ({ target }) => {
      const index = this.#elements.indexOf(target.closest(".sentence"));
      if (index >= 0) this.select(index);
    };
    this.#output.onkeydown = (event) => this.#onKey(event);
    byId("next-warning").onclick = () => {
      const warned = this.#warned();
      this.#goTo(warned.find((index) => index > this.current) ?? warned[0]);
    };
    byId("copy").onclick = () => this.#copy();
  }

  /** The index of the pointed word's `sentence`, and its `sources` there; or nothing. */
  get pointed() {
    return this.#words.get(this.#pointed);
  }

  get text() {
    return this.#output.textContent;
  }

  show(result = NOTHING, caret = 0) {
    const staysPut = result.text === this.result.text && this.current < result.sentences.length;
    if (!staysPut) this.current = Math.max(0, result.sentences.findLastIndex(({ start }) => start < caret));
    this.result = result;
    this.draw();
  }

  /** What is shown no longer matches the source. */
  get isStale() {
    return this.#output.classList.contains("stale");
  }

  set isStale(isStale) {
    this.#output.classList.toggle("stale", isStale);
    this.#drawCopy();
  }

  get isBusy() {
    return this.#output.ariaBusy === "true";
  }

  set isBusy(isBusy) {
    this.#output.ariaBusy = isBusy;
  }

  select(index) {
    this.#elements[this.current]?.classList.remove("current");
    this.current = index;
    this.#elements[index]?.classList.add("current");
    this.#onSelect();
    this.#onPoint();
  }

  draw() {
    this.#point(null);
    this.#words = new Map();
    this.#elements = [];
    const content = document.createDocumentFragment();
    for (const piece of this.result.pieces) content.append(piece.versions ? this.#sentence(piece) : piece);
    this.#output.replaceChildren(content);
    Object.assign(this.#output, { lang: this.result.target ?? "", ariaLabel: say("result") });
    const count = this.#warned().length;
    Object.assign(byId("next-warning"), { hidden: !count, textContent: say(count > 1 ? "toCheck" : "oneToCheck", count) });
    this.#drawCopy();
    this.select(this.current);
  }

  #drawCopy() {
    byId("copy").disabled = this.isStale || !this.text;
    byId("copied").textContent = "";
  }

  #sentence(sentence) {
    const { text, warnings, words = [] } = shown(sentence);
    const element = el("span", { className: "sentence", title: [origin(sentence), ...warnings.map(sayWarning)].join("\n") });
    element.classList.toggle("chosen", Boolean(sentence.choice.version));
    element.classList.toggle("warned", warnings.length > 0);
    let done = 0;
    for (const { span, sources } of words) {
      const word = el("span", { className: "word" }, text.slice(...span));
      this.#words.set(word, { sentence: this.#elements.length, sources });
      element.append(text.slice(done, span[0]), word);
      done = span[1];
    }
    element.append(text.slice(done));
    this.#elements.push(element);
    return element;
  }

  #warned() {
    return this.result.sentences.flatMap((sentence, index) => (shown(sentence).warnings.length ? [index] : []));
  }

  #point(element) {
    this.#pointed?.classList.remove("pointed");
    this.#pointed = this.#words.has(element) ? element : null;
    this.#pointed?.classList.add("pointed");
    this.#onPoint();
  }

  #goTo(index) {
    if (!this.#elements[index]) return;
    this.#point(null);
    this.select(index);
    this.#elements[index].scrollIntoView({ block: "nearest" });
  }

  #stepWord(step) {
    const words = [...this.#words.keys()];
    const first = () => words.find((word) => this.#words.get(word).sentence >= this.current);
    const word = this.#pointed ? words[words.indexOf(this.#pointed) + step] : first();
    if (!word) return;
    this.#point(word);
    this.select(this.#words.get(word).sentence);
    word.scrollIntoView({ block: "nearest" });
  }

  #onKey(event) {
    const forward = this.#output.matches(":dir(rtl)") ? -1 : 1;
    const action = {
      ArrowRight: () => this.#stepWord(forward),
      ArrowLeft: () => this.#stepWord(-forward),
      ArrowDown: () => this.#goTo(this.current + 1),
      ArrowUp: () => this.#goTo(this.current - 1),
      Escape: () => this.#point(null),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    action();
  }

  async #copy() {
    try {
      await navigator.clipboard.writeText(this.text);
      byId("copied").textContent = say("copied");
    } catch {
      // Over plain HTTP from another machine, a browser gives no clipboard.
      getSelection().selectAllChildren(this.#output);
      byId("copied").textContent = say(document.execCommand("copy") ? "copied" : "notCopied");
    }
  }
}
