// The current sentence: its warnings, its alternatives, and the way into the inspector.

import { apiKey } from "../client/api.js";
import { byId, el } from "../interface/dom.js";
import { say, sayWarning } from "../interface/locale.js";
import { drawMarked } from "./marks.js";
import { textOf, warningsOf } from "../client/translating.js";

export function drawSentenceCard(result, index, inspectorCharLimit, onChoose) {
  const sentence = result.sentences[index];
  byId("sentence").hidden = !sentence;
  if (!sentence) return;
  const count = result.sentences.length;
  byId("sentence-title").textContent = count > 1 ? say("nthSentence", index + 1, count) : say("onlySentence");
  byId("sentence-source").lang = result.source;
  byId("warnings").replaceChildren(...warningsOf(sentence).map((warning) => el("p", { className: "notice" }, sayWarning(warning))));
  drawAlternatives(sentence.details, result.target, onChoose);
  prepareInspector(sentence, result, inspectorCharLimit);
}

/** In a long text the panes drift apart, and this is where the marks can still be seen. */
export function drawSentenceSource(sentence, marks) {
  drawMarked(byId("sentence-source"), sentence?.details.source ?? "", marks);
}

function drawAlternatives(details, lang, onChoose) {
  const list = byId("alternatives");
  const hadFocus = list.contains(document.activeElement);
  const choice = (text, index) => {
    const onchange = () => {
      details.chosen = index;
      onChoose();
    };
    const input = el("input", { type: "radio", name: "version", checked: index === details.chosen, onchange });
    return el("label", { lang }, input, el("span", { dir: "auto" }, text));
  };
  const hasOthers = details.versions.length > 1;
  list.replaceChildren(...(hasOthers ? details.versions.map(choice) : [el("p", { className: "muted" }, say("noAlternatives"))]));
  if (hadFocus) list.querySelector(":checked")?.focus();
}

function prepareInspector(sentence, { source, target }, limit) {
  // A chosen alternative is followed in place of the model's own translation.
  const fields = { q: sentence.details.source, source, target, translation: sentence.details.chosen ? textOf(sentence) : "" };
  const fits = [fields.q, fields.translation].every((text) => [...text].length <= limit);
  byId("look-inside").disabled = !fits;
  byId("inspect-note").textContent = say(fits ? "inspectNote" : limit ? "tooLongToInspect" : "noInspector", limit);
  const form = byId("inspect");
  form.onsubmit = () => {
    for (const [name, value] of Object.entries({ ...fields, api_key: apiKey() })) form.elements[name].value = value;
  };
}
