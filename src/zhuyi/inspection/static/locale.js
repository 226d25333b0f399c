// The language of the interface: English or Chinese, as the browser prefers, until the user chooses.

import { preferences } from "./storage.js";
import { FRAME_STRINGS } from "./strings/frame.js";
import { STAGE_STRINGS } from "./strings/stages.js";

const STRINGS = { ...FRAME_STRINGS, ...STAGE_STRINGS };
let isChinese = false;

export function locale() {
  return isChinese ? "zh-Hans" : "en";
}

export function readLocale() {
  isChinese = (preferences.get("locale") ?? navigator.language).startsWith("zh");
}

export function toggleLocale() {
  isChinese = !isChinese;
  preferences.set("locale", locale());
}

export function inLocale(english, chinese) {
  return isChinese ? chinese : english;
}

/** A string with its gaps still open. */
export function wording(key) {
  return inLocale(...STRINGS[key]);
}

/** Plain text. For a string with formulas, or values that are elements, there is `phrase` in formula.js. */
export function say(key, ...values) {
  return wording(key).replace(/\{(\d)\}/g, (_, index) => values[index].toLocaleString(locale()));
}

/** Those that apply, in a row. Chinese puts no space between them. */
export function sentences(...parts) {
  return parts.filter(Boolean).map((part, index) => [index > 0 && inLocale(" ", ""), part]);
}

export function languageName(tag) {
  try {
    return new Intl.DisplayNames([locale()], { type: "language" }).of(tag);
  } catch {
    return tag; // a small language's code that the browser thinks malformed
  }
}
