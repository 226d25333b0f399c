// The two language menus, which only ever offer a pair that the server has.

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

  constructor(served, defaults, onChange) {
    this.#served = new Map(served.map((language) => [language.code, language]));
    this.#sources = served.filter(({ targets }) => targets.length).map(({ code }) => code);
    const choices = this.#sources.length > 1 ? [AUTO, ...this.#sources] : this.#sources;
    this.#chosen = choices.find((code) => code === preferences.get("source")) ?? choices[0];
    this.#wanted = this.#served.has(preferences.get("target")) ? preferences.get("target") : defaults.target.code;

    byId("source-language").onchange = ({ target: { value } }) => {
      // To pick the target as the source is to turn round.
      const turnsRound = baseOf(value) === baseOf(this.target) && this.#knownSource;
      this.#choose(value, turnsRound ? this.#knownSource : this.target);
      onChange();
    };
    byId("target-language").onchange = ({ target: { value } }) => {
      const turnsRound = value === this.#knownSource && this.#canSwap;
      if (turnsRound) this.#choose(this.target, value);
      else this.#choose(this.#chosen, value);
      onChange();
    };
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

  /** Text that turns out to be in the target language goes the other way. */
  get target() {
    if (!this.#knownSource) return this.#wanted;
    const { targets } = this.#served.get(this.#knownSource);
    const foreign = targets.find((code) => baseOf(code) !== baseOf(this.#knownSource));
    return targets.includes(this.#wanted) ? this.#wanted : (foreign ?? targets[0]);
  }

  get #canSwap() {
    return this.#served.get(this.target).targets.includes(this.#knownSource);
  }

  isSource(code) {
    return this.#sources.includes(code) && (this.isAuto || baseOf(code) === baseOf(this.#chosen));
  }

  nameOf(code) {
    return languageName(this.#served.get(code));
  }

  /** What the server found the text to be in; null for no text. */
  detected(code) {
    const able = () => this.#sources.find((source) => this.#served.get(source).targets.includes(this.#wanted));
    this.#detected = code && (this.#sources.includes(code) ? code : (able() ?? this.#sources[0]));
    this.draw();
  }

  /** Whether it could. */
  swap() {
    if (!this.#canSwap) return false;
    this.#choose(this.target, this.#knownSource);
    return true;
  }

  #choose(source, target) {
    if (source !== this.#chosen) this.#detected = null;
    [this.#chosen, this.#wanted] = [source, target];
    preferences.set("source", source);
    preferences.set("target", target);
    this.draw();
  }

  draw() {
    const option = (code) => el("option", { value: code }, this.nameOf(code));
    const auto = el("option", { value: AUTO }, this.#detected ? say("detected", this.nameOf(this.#detected)) : say("detect"));
    fill(byId("source-language"), [...(this.#sources.length > 1 ? [auto] : []), ...this.#sources.map(option)], this.#chosen);

    const from = this.#knownSource ? [this.#knownSource] : this.#sources;
    const reachable = new Set(from.flatMap((code) => this.#served.get(code).targets));
    if (this.#canSwap) reachable.add(this.#knownSource);
    fill(byId("target-language"), [...this.#served.keys()].filter((code) => reachable.has(code)).map(option), this.target);
    byId("swap").disabled = !this.#canSwap;
  }
}

/** An open menu would close if its options were replaced, so they are only when they differ. */
function fill(menu, options, value) {
  const names = (list) => String(Array.from(list, (option) => option.textContent));
  if (names(menu.options) !== names(options)) menu.replaceChildren(...options);
  menu.value = value;
}
