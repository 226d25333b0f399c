// Formulas as HTML, from a small part of TeX: x_k, x^{2i}, \frac{a}{b}, \sqrt{a}, and \mark{a} for what
// differs from the paper. HTML rather than MathML, which needs a maths font that many systems lack.

import { el, quoted } from "./dom.js";
import { inLocale, locale, say, sentences, wording } from "./locale.js";

/** A lone letter is a variable, and a run of letters is a name. */
const FORMULA_TOKEN = /\\[a-z]+|[A-Za-z]+|[0-9.]+|[^]/gu;

export function math(source) {
  const tokens = source.match(FORMULA_TOKEN);
  const sequence = () => {
    const nodes = [];
    while (tokens.length && tokens[0] !== "}") nodes.push(atom());
    tokens.shift();
    return nodes;
  };
  const atom = () => {
    const token = tokens.shift();
    if (token === "{") return sequence();
    if (token === "_") return el("sub", {}, atom());
    if (token === "^") return el("sup", {}, atom());
    if (token === "\\frac")
      return el("span", { class: "fraction" }, el("span", {}, atom()), el("span", {}, atom()));
    if (token === "\\sqrt") return el("span", { class: "root" }, el("span", {}, atom()));
    if (token === "\\mark") return el("mark", { title: say("differsFromPaper") }, atom());
    return /^[A-Za-zα-ω]$/u.test(token) ? el("i", {}, token) : token;
  };
  return el("span", { class: "math", role: "math", "aria-label": spoken(source) }, sequence());
}

function spoken(source) {
  const words = { "\\frac": "spokenFraction", "}{": "spokenOver", "\\sqrt": "spokenRoot", "^": "spokenPower" };
  return source.replace(/\\[a-z]+|\}\{|[_^{}]/g, (sign) => (sign in words ? say(words[sign]) : " "));
}

/** Like `say`, but a value may be an element, and what the string has between two $ is a formula. */
export function phrase(key, ...values) {
  const shown = (value) => (typeof value === "number" ? value.toLocaleString(locale()) : value);
  return wording(key)
    .split(/(\$[^$]+\$|\{\d\})/)
    .map((part, index) => {
      if (index % 2 === 0) return part;
      return part.startsWith("$") ? math(part.slice(1, -1)) : shown(values[part[1]]);
    });
}

export function formulas(...sources) {
  return el("div", { class: "formulas" }, sources.filter(Boolean).map(math));
}

/** How this model scores a query against a key, both given as formulas. */
export function scoreFormula({ score }, query, key) {
  if (score === "scaled_dot") return `\\frac{${query} · ${key}}{\\sqrt{d_k}}`;
  if (score === "dot") return `\\mark{${query} · ${key}}`;
  return score === "additive" ? `\\mark{w · tanh(${query} + ${key})}` : `\\mark{score(${query}, ${key})}`;
}

export function departuresOf({ data }) {
  return inLocale(data.departures, data.chinese.departures);
}

/** The start of a stage: what happens in it, and where this model does it differently from the paper. */
export function stageOpening(trace, stage, title, section, ...explanation) {
  const departures = departuresOf(trace).filter((departure) => departure.stage === stage);
  return [
    el("h2", {}, el("span", { class: "stage" }, stage), say(title), el("small", {}, say("paperSection", section))),
    el("p", { class: "lead" }, sentences(...explanation)),
    departures.length > 0 &&
      el(
        "p",
        { class: "departures" },
        el("mark", {}, say("unlikePaper")),
        " ",
        sentences(...departures.map(({ model }) => subscripted(model))),
      ),
  ];
}

/** A kind of attention, as it is named within a sentence. */
export function kindName(kind) {
  return say(`${kind}Title`).toLowerCase();
}

/** A heading for a position in some `place`. In the decoder, each reads one token and writes the next. */
export function positionHeading(trace, kind, token, place) {
  const read = quoted(trace.inputs(kind).tokens[token]);
  if (kind === "encoder") return el("h3", {}, phrase("tokenIn", read, place));
  return el("h3", {}, phrase("stepIn", read, quoted(trace.data.decoder_output.tokens[token]), place));
}

export function subscripted(text) {
  return text.split(/√(d_\w+)/).map((part, index) => (index % 2 ? math(`\\sqrt{${part}}`) : part));
}
