// The two language menus, which only ever offer a pair that the server has.

import { settings } from "../client/api.js";
import { byId, el } from "../interface/dom.js";
import { languageName, say } from "../interface/locale.js";
import { preferences } from "../interface/preferences.js";

const AUTO = "auto";
const baseOf = (code) => code.split("-")[0];

export class LanguageMenus {
  #served;
  #sources;
  #chosen; // the source, or AUTO
  #wanted; // the target that the user last picked, which a detected source may rule out for now
  #detected = null;
  #hasText = false;

  constructor(served, onChange, onSwap) {
    this.#served = new Map(served.map((language) => [language.code, language]));
    this.#sources = served.filter(({ targets }) => targets.length).map(({ code }) => code);
    this.state = { chosen: preferences.get("source"), wanted: preferences.get("target") };

    const choose = (chosen, wanted) => {
      this.state = { chosen, wanted, detected: chosen === this.#chosen ? this.#detected : null };
      onChange();
    };
    byId("source-language").onchange = ({ target: { value } }) => {
      // To pick the target as the source is to say that the text goes the other way.
      const turnsRound = baseOf(value) === baseOf(this.target) && this.#knownSource;
      choose(value, turnsRound ? this.#knownSource : this.target);
    };
    byId("target-language").onchange = ({ target: { value } }) => {
      if (value === this.#knownSource) {
        this.draw(); // the menu turns when the text does
        return onSwap();
      }
      const changesScript = baseOf(value) === baseOf(this.source); // which detection would never do
      choose(changesScript ? this.source : this.#chosen, value);
    };
  }

  get state() {
    return { chosen: this.#chosen, wanted: this.#wanted, detected: this.#detected };
  }

  /** It may date from before the server's models changed. */
  set state({ chosen, wanted, detected }) {
    const choices = this.#sources.length > 1 ? [AUTO, ...this.#sources] : this.#sources;
    this.#chosen = choices.includes(chosen) ? chosen : choices[0];
    this.#wanted = this.#served.has(wanted) ? wanted : settings.language.target.code;
    this.#detected = this.#sources.includes(detected) ? detected : null;
    preferences.set("source", this.#chosen);
    preferences.set("target", this.#wanted);
    this.draw();
  }

  /** The state that goes the other way, if the server can. Detection stays on if it was. */
  get swapped() {
    if (!this.#served.get(this.target).targets.includes(this.#knownSource)) return null;
    const detects = this.isAuto && baseOf(this.target) !== baseOf(this.source);
    return { chosen: detects ? AUTO : this.target, wanted: this.source, detected: detects ? this.target : null };
  }

  set hasText(hasText) {
    this.#hasText = hasText;
    this.draw();
  }

  get isAuto() {
    return this.#chosen === AUTO;
  }

  get #knownSource() {
    return this.isAuto ? this.#detected : this.#chosen;
  }

  get source() {
    return this.#knownSource ?? AUTO;
  }

  /** Text that turns out to be in the target language, in whichever script, goes the other way. */
  get target() {
    if (!this.#knownSource) return this.#wanted;
    const { targets } = this.#served.get(this.#knownSource);
    const foreign = targets.find((code) => baseOf(code) !== baseOf(this.#knownSource));
    const turnsRound = this.isAuto && foreign && baseOf(this.#wanted) === baseOf(this.#knownSource);
    return targets.includes(this.#wanted) && !turnsRound ? this.#wanted : (foreign ?? targets[0]);
  }

  isSource(code) {
    return this.#sources.includes(code) && (this.isAuto || baseOf(code) === baseOf(this.#chosen));
  }

  nameOf(code) {
    return languageName(this.#served.get(code) ?? { code, name: code });
  }

  /** What the server found the text to be in; null for no text. */
  detected(code) {
    const able = () => this.#sources.find((source) => this.#served.get(source).targets.includes(this.#wanted));
    this.#detected = code && (this.#sources.includes(code) ? code : (able() ?? this.#sources[0]));
    this.draw();
  }

  draw() {
    const option = (code) => el("option", { value: code }, this.nameOf(code));
    const auto = el("option", { value: AUTO }, this.#detected ? say("detected", this.nameOf(this.#detected)) : say("detect"));
    fill(byId("source-language"), [...(this.#sources.length > 1 ? [auto] : []), ...this.#sources.map(option)], this.#chosen);

    const from = this.#knownSource ? [this.#knownSource] : this.#sources;
    const reachable = new Set(from.flatMap((code) => this.#served.get(code).targets));
    if (this.swapped) reachable.add(this.#knownSource);
    fill(byId("target-language"), [...this.#served.keys()].filter((code) => reachable.has(code)).map(option), this.target);
    byId("swap").disabled = this.#knownSource ? !this.swapped : !this.#hasText;
  }
}

/** An open menu would close if its options were replaced, so they are only when they differ. */
function fill(menu, options, value) {
  const names = (list) => String(Array.from(list, (option) => option.textContent));
  if (names(menu.options) !== names(options)) menu.replaceChildren(...options);
  menu.value = value;
}
