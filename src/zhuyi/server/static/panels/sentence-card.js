// The current sentence: how far to trust it, its alternatives, a field to edit it in, and the way into the inspector.

import { Problem, apiKey, settings, watched } from "../client/api.js";
import { suggest } from "../client/translating.js";
import { byId, el } from "../interface/dom.js";
import { say, sayWarning } from "../interface/locale.js";
import { edit, markSaved, offered, pick, shown } from "../state/choices.js";
import { drawMarked } from "./marks.js";

/** In words: whether a person, the memory or the model gave what a sentence shows. */
export function origin(sentence) {
  const { text, confidence, match } = shown(sentence);
  if (text === sentence.choice.edit) return say("edited");
  if (confidence === undefined) return say("picked");
  if (match?.percent === 100) return say("exactMatch");
  return [say("confidence", Math.round(100 * confidence)), match && say("nearMatch", match.percent)].filter(Boolean).join(" · ");
}

export class SentenceCard {
  #field = byId("edit");
  #onChoose;
  #onSaved;
  #result;
  #index;
  #saving = new WeakMap(); // from a choice to what to say of the saving of its edit

  constructor(onChoose, onSaved) {
    this.#onChoose = onChoose;
    this.#onSaved = onSaved;
    this.#field.oninput = () => {
      this.#saving.delete(this.#sentence.choice);
      edit(this.#sentence, this.#field.value);
      onChoose();
    };
    this.#field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      if (this.#canSave) this.#save();
    };
    byId("save").onclick = () => this.#save();
  }

  get #sentence() {
    return this.#result?.sentences[this.#index];
  }

  get #canSave() {
    const [{ text }, { choice, versions }] = [shown(this.#sentence), this.#sentence];
    const isKnown = text === versions[0].text && (!choice.version || versions[0].match?.percent === 100);
    return settings.suggestions && Boolean(text.trim()) && !isKnown;
  }

  async #save() {
    const sentence = this.#sentence;
    const { text } = shown(sentence);
    const tell = (state) => {
      this.#saving.set(sentence.choice, state);
      this.draw(this.#result, this.#index);
    };
    tell(new Problem("saving"));
    try {
      await watched(suggest(sentence.source, text, this.#result), () => tell(new Problem("slow")));
    } catch (problem) {
      return tell(new Problem("notSaved", problem));
    }
    markSaved(sentence, text);
    tell(null);
    this.#onSaved();
  }

  /** In a long text the panes drift apart, and this is where the marks can still be seen. */
  mark(marks) {
    drawMarked(byId("sentence-source"), this.#sentence?.source ?? "", marks);
  }

  draw(result, index) {
    const card = byId("sentence");
    // If the page shrank under a click, it could scroll before a second one.
    document.body.style.minHeight = result === this.#result ? `${document.body.offsetHeight}px` : "";
    [this.#result, this.#index] = [result, index];
    card.hidden = !this.#sentence;
    if (card.hidden) return;
    const count = result.sentences.length;
    byId("sentence-title").textContent = count > 1 ? say("nthSentence", index + 1, count) : say("onlySentence");
    byId("sentence-source").lang = result.source;
    this.#drawTrust();
    this.#drawAlternatives();
    this.#drawEditor();
    this.#prepareInspector();
  }

  #drawTrust() {
    const { confidence, match, warnings } = shown(this.#sentence);
    byId("origin").textContent = origin(this.#sentence);
    Object.assign(byId("confidence"), { hidden: confidence === undefined || match?.percent === 100, value: confidence ?? 0 });
    byId("match").textContent = match?.percent < 100 ? `${match.source} → ${match.text}` : "";
    const notice = (warning) => el("p", { className: "notice", title: warning.message }, sayWarning(warning));
    byId("warnings").replaceChildren(...warnings.map(notice));
  }

  #drawAlternatives() {
    const [list, sentence] = [byId("alternatives"), this.#sentence];
    const hadFocus = list.contains(document.activeElement);
    const option = (version) => {
      const onchange = () => {
        this.#saving.delete(sentence.choice);
        pick(sentence, version);
        this.#onChoose();
      };
      const input = el("input", { type: "radio", name: "version", checked: version.text === shown(sentence).text, onchange });
      const title = version.warnings.map(sayWarning).join("\n");
      return el("label", { lang: this.#result.target, title }, input, el("span", { dir: "auto", className: title && "flagged" }, version.text));
    };
    const versions = offered(sentence);
    const hasChoice = versions.some(({ text }) => text !== shown(sentence).text);
    list.replaceChildren(...(hasChoice ? versions.map(option) : [el("p", { className: "muted" }, say("noAlternatives"))]));
    if (hadFocus) list.querySelector(":checked")?.focus();
  }

  #drawEditor() {
    const [{ text }, { choice }] = [shown(this.#sentence), this.#sentence];
    if (this.#field.value !== text) this.#field.value = text; // or the caret would jump
    this.#field.lang = this.#result.target;
    Object.assign(byId("save"), { hidden: !settings.suggestions, disabled: !this.#canSave });
    const note = text === choice.saved ? "saved" : settings.suggestions ? "saveNote" : "editNote";
    byId("edit-note").textContent = this.#saving.get(choice) ?? say(note);
  }

  #prepareInspector() {
    const [{ source, target }, limit] = [this.#result, settings.inspectorCharLimit];
    const fields = { q: this.#sentence.source, source, target, translation: shown(this.#sentence).text };
    const fits = [fields.q, fields.translation].every((text) => [...text].length <= limit);
    byId("look-inside").disabled = !fits;
    byId("inspect-note").textContent = say(fits ? "inspectNote" : limit ? "tooLongToInspect" : "noInspector", limit);
    const form = byId("inspect");
    form.onsubmit = () => {
      for (const [name, value] of Object.entries({ ...fields, api_key: apiKey() })) form.elements[name].value = value;
    };
  }
}
