// Translates a text by lines, asking only for those that have changed, and lays the answers out as sentences.

import { post } from "./api.js";
import { inUnits, linkedWords } from "./words.js";

const ALTERNATIVES = 3;
const MOST_LINES_AT_ONCE = 200;
const SAMPLE_CHARACTERS = 2000;

let known = { settings: "", lines: new Map() };

export async function detect(text, signal) {
  const [{ language }] = await post("detect", { q: text.trim().slice(0, SAMPLE_CHARACTERS) }, signal);
  return language;
}

/**
 * The translation as `pieces`, each either a string or one of `sentences`.
 * A sentence's `start` is its place in `text`. Its `details` are the server's, and last while its line does.
 */
export async function translate(text, settings, signal) {
  const lines = text.split("\n");
  const before = known.settings === JSON.stringify(settings) ? known.lines : new Map();
  const answers = new Map(lines.map((line) => [line, line.trim() ? before.get(line) : [line]]));
  const missing = [...answers.keys()].filter((line) => !answers.get(line));
  while (missing.length) {
    const q = missing.splice(0, MOST_LINES_AT_ONCE);
    const reply = await post("translate", { q, ...settings, alternatives: ALTERNATIVES, details: true }, signal);
    q.forEach((line, index) => answers.set(line, piecesOf(line, reply.translatedText[index], reply.sentences[index])));
  }
  known = { settings: JSON.stringify(settings), lines: answers };

  const pieces = [];
  let lineStart = 0;
  for (const line of lines) {
    if (lineStart) pieces.push("\n");
    for (const piece of answers.get(line)) pieces.push(piece.source ? { details: piece, start: lineStart + piece.start } : piece);
    lineStart += line.length + 1;
  }
  return { ...settings, pieces, sentences: pieces.filter((piece) => piece.details) };
}

function piecesOf(line, translation, sentences) {
  const [inLine, inTranslation] = [inUnits(line), inUnits(translation)];
  const pieces = [];
  let done = 0;
  for (const sentence of sentences) {
    const [start, end] = inTranslation(sentence.span);
    pieces.push(translation.slice(done, start), {
      source: sentence.source,
      start: inLine(sentence.sourceSpan)[0],
      versions: [sentence.text, ...sentence.alternatives],
      chosen: 0, // the words and warnings are those of version 0
      warnings: sentence.warnings,
      words: linkedWords(sentence),
    });
    done = end;
  }
  return [...pieces, translation.slice(done)];
}

export const warningsOf = ({ details }) => (details.chosen ? [] : details.warnings);
export const textOf = ({ details }) => details.versions[details.chosen];
