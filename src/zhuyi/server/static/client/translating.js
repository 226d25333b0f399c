// Translates a text by lines, asking only for those that have changed, and lays the answers out as sentences.

import { post } from "./api.js";
import { inUnits, linkedWords } from "./words.js";

const ALTERNATIVES = 3;
const MOST_LINES_AT_ONCE = 200;
const SAMPLE_CHARACTERS = 2000;

let known = { parameters: "", lines: new Map() };
let saving = Promise.resolve();

export async function detect(text, signal) {
  const [{ language }] = await post("detect", { q: text.trim().slice(0, SAMPLE_CHARACTERS) }, signal);
  return language;
}

/**
 * The translation as `pieces`, each either a string or one of `sentences`.
 * A sentence's `start` is its place in `text`. Its `versions` are the server's, the best first.
 */
export async function translate(text, parameters, signal) {
  const lines = text.split("\n");
  const before = known.parameters === JSON.stringify(parameters) ? known.lines : new Map();
  const answers = new Map(lines.map((line) => [line, line.trim() ? before.get(line) : [line]]));
  const missing = [...answers.keys()].filter((line) => !answers.get(line));
  while (missing.length) {
    const q = missing.splice(0, MOST_LINES_AT_ONCE);
    const reply = await post("translate", { q, ...parameters, alternatives: ALTERNATIVES, details: true }, signal);
    q.forEach((line, index) => answers.set(line, piecesOf(line, reply.translatedText[index], reply.sentences[index])));
  }
  signal.throwIfAborted();
  known = { parameters: JSON.stringify(parameters), lines: answers };

  const pieces = [];
  let lineStart = 0;
  for (const line of lines) {
    if (lineStart) pieces.push("\n");
    for (const piece of answers.get(line)) pieces.push(piece.versions ? { ...piece, start: lineStart + piece.start } : piece);
    lineStart += line.length + 1;
  }
  return { ...parameters, text, pieces, sentences: pieces.filter((piece) => piece.versions) };
}

function piecesOf(line, translation, sentences) {
  const [inLine, inTranslation] = [inUnits(line), inUnits(translation)];
  const pieces = [];
  let done = 0;
  for (const sentence of sentences) {
    const { source, text, warnings, confidence, match, alternatives, alternativeWarnings } = sentence;
    const [start, end] = inTranslation(sentence.span);
    const others = alternatives.map((text, index) => ({ text, warnings: alternativeWarnings[index] }));
    const versions = [{ text, warnings, confidence, match, words: linkedWords(sentence) }, ...others];
    pieces.push(translation.slice(done, start), { source, start: inLine(sentence.sourceSpan)[0], versions });
    done = end;
  }
  return [...pieces, translation.slice(done)];
}

/** Has the server keep a correction. They go one at a time, since there the last to arrive wins. */
export async function suggest(q, s, { source, target }) {
  saving = saving.catch(() => {}).then(() => post("suggest", { q, s, source, target }));
  await saving;
  known.lines = new Map(); // it may change any sentence that is like this one
}
