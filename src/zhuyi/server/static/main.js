// Joins the parts of the page, and keeps the translation up to date with them.

import { Problem, apiKey, get } from "./client/api.js";
import { byId } from "./interface/dom.js";
import { Files } from "./panels/files.js";
import { Glossary } from "./panels/glossary.js";
import { LanguageMenus } from "./panels/languages.js";
import { labelPage, toggleLocale } from "./interface/locale.js";
import { untilTabCloses } from "./interface/preferences.js";
import { ResultPane } from "./panels/result-pane.js";
import { drawSentenceCard, drawSentenceSource } from "./panels/sentence-card.js";
import { SourcePane } from "./panels/source-pane.js";
import { toggleTheme } from "./interface/theme.js";
import { detect, translate } from "./client/translating.js";

labelPage();
const [settings, served] = await Promise.all([get("frontend/settings"), get("languages")]).catch((problem) => {
  byId("problem").textContent = problem;
  throw problem;
});

const languages = new LanguageMenus(served, settings.language, languagesChanged);
const glossary = new Glossary(settings.frontendTimeout, update);
const source = new SourcePane(settings, abandon, update);
const output = new ResultPane(markSources, () => drawSentenceCard(output.result, output.current, settings.inspectorCharLimit, () => output.draw()));
const files = new Files(settings, languages, () => ({ ...parameters(), ...(languages.isAuto && { source: "auto" }) }));
let request = new AbortController();
let problem = null;

function parameters() {
  checkKey();
  return { source: languages.source, target: languages.target, glossary: glossary.terms };
}

function checkKey() {
  if (settings.keyRequired && !apiKey()) throw new Problem("needsKey");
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
  const outcome = await translated(source.text, signal).catch((error) => error);
  if (signal.aborted) return;
  problem = outcome instanceof Error ? outcome : null;
  output.show(problem ? undefined : outcome, source.caret);
  output.isBusy = output.isStale = false;
  source.language = output.result.source ?? "";
  drawProblem();
}

async function translated(text, signal) {
  if (!text.trim()) return languages.detected(null);
  if (source.isTooLong) throw new Problem("tooLong", settings.charLimit);
  checkKey();
  if (languages.isAuto) {
    const language = await detect(text, signal);
    signal.throwIfAborted();
    languages.detected(language);
  }
  return translate(text, parameters(), signal);
}

function languagesChanged() {
  source.offerExamples((code) => languages.isSource(code));
  update();
}

function swap() {
  if (!languages.swap()) return;
  if (!output.isStale && !problem) source.text = output.text;
  languagesChanged();
}

function markSources() {
  const { result, current, pointed: { sentence, sources = [] } = {} } = output;
  source.mark(output.isStale ? [] : sources, result.sentences[sentence]?.start);
  drawSentenceSource(result.sentences[current], sentence === current ? sources : []);
}

function drawProblem() {
  byId("problem").textContent = problem ?? "";
  byId("retry").hidden = !["busy", "offline"].includes(problem?.key);
}

function drawAll() {
  labelPage();
  for (const part of [languages, glossary, source, output, files]) part.draw();
  drawProblem();
}

byId("swap").onclick = swap;
byId("retry").onclick = update;
byId("theme").onclick = toggleTheme;
byId("locale").onclick = () => {
  toggleLocale();
  drawAll();
};
document.onkeydown = (event) => {
  // By position: on a Mac, Alt changes which character the key stands for.
  if (event.code !== "KeyS" || !event.altKey || !event.shiftKey || event.ctrlKey || event.isComposing) return;
  event.preventDefault();
  swap();
};
byId("key-row").hidden = !settings.keyRequired;
byId("key-row").onsubmit = (event) => event.preventDefault();
byId("key").value = untilTabCloses.get("key") ?? "";
byId("key").onchange = () => {
  untilTabCloses.set("key", apiKey());
  update();
};

drawAll();
languagesChanged(); // something may have been typed while the page loaded
