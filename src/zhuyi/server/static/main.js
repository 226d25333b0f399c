// Joins the parts of the page, and keeps the translation up to date with them.
//
// What a person did (the text, the menus, the glossary and their choices) is the page's state. A reply only
// ever adds to it, and only if nothing has changed since it was asked for.

import { Problem, apiKey, checkKey, get, readSettings, settings, watched } from "./client/api.js";
import { detect, translate } from "./client/translating.js";
import { byId } from "./interface/dom.js";
import { labelPage, toggleLocale } from "./interface/locale.js";
import { untilTabCloses } from "./interface/preferences.js";
import { toggleTheme } from "./interface/theme.js";
import { Files } from "./panels/files.js";
import { Glossary } from "./panels/glossary.js";
import { LanguageMenus } from "./panels/languages.js";
import { omissions } from "./panels/marks.js";
import { ResultPane } from "./panels/result-pane.js";
import { SentenceCard } from "./panels/sentence-card.js";
import { SourcePane } from "./panels/source-pane.js";
import { attachChoices, shown } from "./state/choices.js";
import { History } from "./state/history.js";

let request = new AbortController();
let problem = null;
let isSwapWaiting = false; // for the translation, which is to become the text
let lastSwap = null; // the work `before` it and `after` it

labelPage();
byId("retry").onclick = () => location.reload();
const [served] = await watched(Promise.all([get("languages"), readSettings()]), () => report(new Problem("slow"))).catch((error) => {
  report(error);
  throw error;
});

const history = new History(work, restore);
const languages = new LanguageMenus(served, changed, swap);
const glossary = new Glossary(update);
const source = new SourcePane({ beforeEdit: () => history.remember(), onEdit: edited, onSettled: update });
const output = new ResultPane(markSources, () => card.draw(output.result, output.current));
const card = new SentenceCard(chose, update);
const files = new Files(languages, () => ({ ...parameters(), ...(languages.isAuto && { source: "auto" }) }));

function work() {
  return { text: source.text, caret: source.caret, menus: languages.state };
}

function restore({ text, caret, menus }) {
  source.set(text, caret);
  languages.state = menus;
  changed();
}

function parameters() {
  checkKey();
  return { source: languages.source, target: languages.target, glossary: glossary.terms };
}

function edited() {
  isSwapWaiting = false;
  untilTabCloses.set("work", JSON.stringify(work()));
  byId("undo").hidden = !history.canUndo;
  languages.hasText = Boolean(source.text.trim());
  abandon();
}

function changed() {
  source.offerExamples((code) => languages.isSource(code));
  edited();
  update();
}

function chose() {
  lastSwap = null;
  output.draw();
}

/** The reply on its way, if any, is for an older text. Aborting also frees the server of it. */
function abandon() {
  request.abort();
  request = new AbortController();
  output.isBusy = false;
  output.isStale = true;
}

async function update() {
  abandon();
  if (source.isComposing) return;
  const { signal } = request;
  output.isBusy = true;
  const onSlow = () => signal.aborted || report(new Problem("slow"));
  const outcome = await watched(translated(source.text, signal), onSlow).catch((error) => error);
  if (signal.aborted) return;
  report(outcome instanceof Error ? outcome : null);
  if (outcome && !problem) attachChoices(outcome, source.caret);
  output.show(problem ? undefined : outcome, source.caret);
  output.isBusy = output.isStale = false;
  source.language = output.result.source ?? "";
  markSources();
  if (isSwapWaiting && !problem) turnRound();
  isSwapWaiting = false;
}

async function translated(text, signal) {
  if (!text.trim()) return languages.detected(null);
  if (source.isTooLong) throw new Problem("tooLong", settings.charLimit);
  checkKey();
  if (languages.isAuto && !isJustSwapped()) {
    const language = await detect(text, signal);
    signal.throwIfAborted();
    languages.detected(language);
  }
  return translate(text, parameters(), signal);
}

function isJustSwapped() {
  return lastSwap?.after.text === source.text && JSON.stringify(lastSwap.after.menus) === JSON.stringify(languages.state);
}

/** The text and the menus turn together or not at all. A second swap takes back the first. */
function swap() {
  if (isJustSwapped()) {
    history.remember();
    restore(lastSwap.before);
  } else if (!source.text.trim() || !(output.isStale || problem)) {
    turnRound();
  } else {
    isSwapWaiting = !isSwapWaiting;
    if (!output.isBusy) update();
  }
}

function turnRound() {
  if (!languages.swapped) return;
  const text = source.text.trim() ? output.text : source.text;
  lastSwap = { before: work(), after: { text, caret: text.length, menus: languages.swapped } };
  history.remember();
  restore(lastSwap.after);
}

/** The sources of the word that is pointed at; or else what the current sentence leaves out. */
function markSources() {
  const { result, current, pointed } = output;
  const index = pointed?.sentence ?? current;
  const sentence = result.sentences[index];
  const marks = pointed?.sources ?? (sentence ? omissions(sentence.source, shown(sentence).warnings) : []);
  source.mark(output.isStale ? [] : marks, sentence?.start);
  if (index === current) card.mark(marks);
}

function report(found) {
  problem = found;
  byId("problem").textContent = problem ?? "";
  byId("retry").hidden = !problem || problem.isAboutKey || problem.key === "tooLong";
}

function drawAll() {
  labelPage();
  for (const part of [languages, glossary, source, output, files]) part.draw();
  report(problem);
}

function shortcut({ code, key, altKey, shiftKey, ctrlKey, metaKey, target }) {
  // By position: on a Mac, Alt changes which character the key stands for.
  if (code === "KeyS" && altKey && shiftKey && !ctrlKey) return swap;
  const hasOwnHistory = target.matches("#glossary, #edit, #key");
  if (!(ctrlKey || metaKey) || altKey || hasOwnHistory) return null;
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace("Key", ""); // a keyboard may have no Latin letters
  if (letter === "Z") return () => (shiftKey ? history.redo() : history.undo());
  return letter === "Y" && ctrlKey ? () => history.redo() : null;
}

document.onkeydown = (event) => {
  const action = !event.isComposing && shortcut(event);
  if (!action) return;
  event.preventDefault();
  action();
};
byId("swap").onclick = swap;
byId("undo").onclick = () => history.undo();
byId("retry").onclick = update;
byId("theme").onclick = toggleTheme;
byId("locale").onclick = () => {
  toggleLocale();
  drawAll();
};
byId("key").value = untilTabCloses.get("key") ?? "";
byId("key").oninput = () => untilTabCloses.set("key", apiKey());
byId("key-row").onsubmit = (event) => {
  event.preventDefault();
  files.retryWithKey();
  update();
};

const earlier = JSON.parse(untilTabCloses.get("work"));
problem = null;
drawAll();
restore(earlier && !source.text ? earlier : work()); // something may have been typed while the page loaded
