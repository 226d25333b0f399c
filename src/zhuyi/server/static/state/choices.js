// What a person has made of each sentence. It is kept apart from the server's replies, so none can undo it.
//
// A choice has the sentence's `source`; `version`, if the model's best is not the one shown; `edit`, the
// person's own wording, which stays on offer when they pick another; and `saved`, the edit that the server has.

import { untilTabCloses } from "../interface/preferences.js";

// For each direction: `placed`, one for each sentence of the text; and `spare`, those whose sentences are gone.
const directions = JSON.parse(untilTabCloses.get("choices") ?? "{}");

const isMade = ({ version, edit }) => Boolean(version || edit);
const keep = () => untilTabCloses.set("choices", JSON.stringify(directions));

/** Gives each sentence of a new result the `choice` that it had. `caret` is where the text was last changed. */
export function attachChoices({ source, target, sentences }, caret) {
  const direction = (directions[`${source} ${target}`] ??= { placed: [], spare: [] });
  const before = [...direction.placed];
  // Identical sentences are told apart by their order: from the end for those after the caret, else from the start.
  for (const sentence of sentences.toReversed()) {
    if (sentence.start < caret || sentence.source !== before.at(-1)?.source) break;
    sentence.choice = before.pop();
  }
  const waiting = Map.groupBy([...before, ...direction.spare], (choice) => choice.source);
  for (const sentence of sentences) sentence.choice ??= waiting.get(sentence.source)?.shift() ?? { source: sentence.source };
  direction.placed = sentences.map(({ choice }) => choice);
  direction.spare = [...waiting.values()].filter((alike) => alike.some(isMade)).flat();
  keep();
}

/** The version that a sentence shows. Only the server's best has `confidence` and `words`. */
export function shown({ versions, choice: { version } }) {
  return version ? (versions.find(({ text }) => text === version.text) ?? version) : versions[0];
}

export function offered(sentence) {
  const { edit } = sentence.choice;
  const all = [...sentence.versions, shown(sentence), ...(edit ? [{ text: edit, warnings: [] }] : [])];
  return all.filter(({ text }, index) => text && all.findIndex((other) => other.text === text) === index);
}

export function pick({ choice }, { text, warnings }) {
  choice.version = { text, warnings };
  keep();
}

export function edit(sentence, text) {
  sentence.choice.edit = text;
  pick(sentence, { text, warnings: [] });
}

export function markSaved({ choice }, text) {
  choice.saved = text;
  keep();
}
