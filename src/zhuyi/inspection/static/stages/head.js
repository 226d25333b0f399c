// Stage 3: one token in one head, from its query to the weighted sum of the values.

import { bare, el, largestAt, meter, number, operand, quoted, range, total } from "../dom.js";
import { formulas, kindName, math, phrase, positionHeading, scoreFormula, stageOpening } from "../formula.js";
import { say } from "../locale.js";
import { colourKey, fullColourAt, headColour, strip, vectorRow } from "../strips.js";
import { attentionPath } from "../trace.js";

function projection(model, name, input, matrixName) {
  return `${name} = ${input} W^${matrixName}${model.attention_bias ? ` \\mark{+ b^${matrixName}}` : ""}`;
}

/** The strongest key's numbers, with the arithmetic written out. */
function workedExample(trace, kind, scoring, query, keys, tokens) {
  const best = largestAt(scoring.weights);
  const terms = range(Math.min(3, query.length)).map(
    (at) => `${operand(query[at])} × ${operand(keys[best][at])}`,
  );
  const product = number((scoring.products ?? scoring.scores)[best]);
  const divides = trace.modelOf(kind).score === "scaled_dot";
  const scaled = divides ? `\\frac{${product}}{\\sqrt{${trace.keyWidth(kind)}}}` : product;
  const changed = scoring.bias || divides;
  const score = `${scaled}${scoring.bias ? ` + ${operand(scoring.bias[best])}` : ""}${changed ? ` = ${number(scoring.masked[best])}` : ""}`;
  const rivals = Array.from(scoring.masked)
    .filter(Number.isFinite)
    .sort((first, second) => second - first);
  const powers =
    rivals
      .slice(0, 3)
      .map((value) => `e^{${number(value)}}`)
      .join(" + ") + (rivals.length > 3 ? " + …" : "");
  return [
    el("h3", {}, phrase("workedKey", quoted(tokens[best]))),
    formulas(
      scoring.products && `q · k = ${terms.join(" + ")}${query.length > 3 ? " + …" : ""} = ${product}`,
      `s = ${score}`,
      `α = \\frac{e^{${number(scoring.masked[best])}}}{${powers}} = ${number(scoring.weights[best], 3)}`,
    ),
  ];
}

export function headStage({ state, trace }) {
  const { kind, layer, head, token } = state;
  const model = trace.modelOf(kind);
  if (!trace.layers(kind)) return stageOpening(trace, 3, "headStage", "3.2.1", say("lacksKind", kindName(kind)));
  const path = attentionPath(kind, layer);
  const { tokens } = trace.keys(kind);
  const query = trace.row(`${path}.queries`, head, token);
  const [keys, values] = ["keys", "values"].map((name) =>
    tokens.map((_, key) => trace.row(`${path}.${name}`, head, key)),
  );
  const scoring = trace.scoring(kind, layer, head, token);
  const [keyScale, valueScale] = [fullColourAt(keys), fullColourAt(values)];
  const scaled = model.score === "scaled_dot";
  const turned = model.positions === "rotary" && kind !== "cross";
  const figure = (row) => (key) => number(row[key]);
  const columns = [
    ["key", "k_j", (key) => strip(keys[key], keyScale), "picture"],
    scoring.products
      ? ["dotProduct", "q · k_j", figure(scoring.products)]
      : ["score", scoreFormula(model, "q", "k_j"), figure(scoring.scores)],
    scaled && ["scaled", `÷ \\sqrt{${trace.keyWidth(kind)}}`, figure(scoring.scores)],
    scoring.bias && ["positionBias", "\\mark{b(j − i)}", figure(scoring.bias)],
    (scoring.bias || kind === "decoder") && [
      kind === "decoder" ? "maskedScore" : "score",
      "s_j",
      figure(scoring.masked),
    ],
    [
      "softmax",
      "α_j",
      (key) => meter(scoring.weights[key], number(scoring.weights[key], 3), headColour(head)),
      "weight",
    ],
    ["value", "v_j", (key) => strip(values[key], valueScale), "picture"],
    [
      "weightedValue",
      "α_j v_j",
      (key) =>
        strip(
          values[key].map((value) => value * scoring.weights[key]),
          valueScale,
        ),
      "picture",
    ],
  ].filter(Boolean);
  const best = largestAt(scoring.weights);
  const keyRow = (name, key) =>
    el(
      "tr",
      { class: scoring.masked[key] === -Infinity ? "masked" : key === best && "taken" },
      el("th", { scope: "row" }, el("bdi", {}, bare(name))),
      columns.map(([, , cell, look]) => el("td", { class: look }, cell(key))),
    );
  const output = trace.headOutput(kind, layer, head, token);
  const sums = {
    α_j: el("span", {}, `Σ = ${number(total(scoring.weights), 3)}`),
    "α_j v_j": strip(output, valueScale),
  };
  const memory = kind === "cross" ? "m_j" : "x_j";
  const score = `${scoreFormula(model, "q", "k_j")}${scoring.bias ? " \\mark{+ b(j − i)}" : ""}`;
  return [
    stageOpening(
      trace,
      3,
      "headStage",
      "3.2.1",
      phrase("headLead"),
      kind === "cross" && phrase("memoryIs"),
      model.kind === "rnn" && phrase("stateIs"),
      turned && say("shownTurned"),
      model.kind === "transformer" && model.norm_position === "pre" && phrase("alreadyNormed"),
      say(kind === "decoder" ? "laterMasked" : trace.layers("decoder") ? "maskElsewhere" : "nothingMasked"),
    ),
    formulas(
      projection(model, "q", "x_i", "Q"),
      projection(model, "k_j", memory, "K"),
      projection(model, "v_j", memory, "V"),
      `s_j = ${score}${kind === "decoder" ? say("orMasked") : ""}`,
      "α = softmax(s)",
      "z = Σ_j α_j v_j",
    ),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        positionHeading(trace, kind, token, say("wholeHead", kindName(kind), layer, head)),
        colourKey(),
      ),
      vectorRow(phrase("query"), query),
      el(
        "div",
        { class: "scroll", id: "keys", tabindex: 0, role: "group", "aria-label": say("keysAndValues") },
        el(
          "table",
          {},
          el(
            "thead",
            {},
            el(
              "tr",
              {},
              el("th", {}, say("token"), math("j")),
              columns.map(([name, formula, , look]) => el("th", { class: look }, say(name), math(formula))),
            ),
          ),
          el("tbody", {}, tokens.map(keyRow)),
          el(
            "tfoot",
            {},
            el(
              "tr",
              {},
              el("th", {}, say("sum")),
              columns.map(([, formula, , look]) => el("td", { class: look }, sums[formula])),
            ),
          ),
        ),
      ),
      vectorRow(phrase(trace.isOff(kind, layer, head) ? "silentOutput" : "headOutput"), output, valueScale),
      workedExample(trace, kind, scoring, query, keys, tokens),
    ),
  ];
}
