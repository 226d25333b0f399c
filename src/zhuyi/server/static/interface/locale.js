// The language of the interface: English or Chinese, as the browser prefers, until the user chooses.

import { preferences } from "./preferences.js";
import { CHINESE_WARNINGS, STRINGS } from "./strings.js";

let isChinese = (preferences.get("locale") ?? navigator.language).startsWith("zh");

const locale = () => (isChinese ? "zh-Hans" : "en");

export const isInEnglish = () => !isChinese;

export function say(key, ...values) {
  return STRINGS[key][Number(isChinese)].replace(/\{(\d)\}/g, (_, index) => values[index].toLocaleString(locale()));
}

/** The server's message is in English. In Chinese, its kind is put into words, with what the message quotes. */
export function sayWarning({ kind, message }) {
  if (!isChinese) return message;
  if (!CHINESE_WARNINGS[kind]) return `需要核对：${message}`;
  const quoted = message.match(kind === "number" ? /\d+(?:[.,:/-]\d+)*%?/g : /“[^”]*”/g);
  return `${CHINESE_WARNINGS[kind]}${quoted ? `：${quoted.join("、")}` : ""}。`;
}

/** For a language that the browser has no name for, the server's. */
export function languageName({ code, name }) {
  const names = new Intl.DisplayNames(locale(), { type: "language", languageDisplay: "standard", fallback: "none" });
  return names.of(code === "zh-Hans" ? "zh" : code) ?? name; // so that a phone's narrow menu tells the two scripts apart
}

export function toggleLocale() {
  isChinese = !isChinese;
  preferences.set("locale", locale());
}

/** Fill in the words that index.html asks for. */
export function labelPage() {
  document.documentElement.lang = locale();
  for (const element of document.querySelectorAll("[data-say]")) element.textContent = say(element.dataset.say);
  for (const element of document.querySelectorAll("[data-name]")) element.title = element.ariaLabel = say(element.dataset.name);
}
