// Stage 1: tokens, embeddings, positions and their sum.

import { bare, choices, el, number, piece, quoted, withTip } from "../dom.js";
import { formulas, math, phrase, scoreFormula, stageOpening } from "../formula.js";
import { say, sentences } from "../locale.js";
import { colourKey, fullColourAt, matrix, pixels, signed, vectorRow } from "../strips.js";
import { stackOf } from "../trace.js";

/** How this model learns the order of the tokens. */
function order({ positions, position_mode: mode }, hasTable) {
  if (!hasTable) return say(`${positions}Order`);
  const table = say(positions === "learned" ? "learnedVector" : "waves");
  return say(mode === "concat" ? "isConcatenated" : "isAdded", table);
}

function inputFormulas(model, embedding) {
  const halves = model.positions !== "sinusoidal";
  const concatenates = model.position_mode === "concat";
  const width = concatenates ? "d_pos" : "d_model";
  const angle =
    model.positions === "sinusoidal_fairseq"
      ? `\\mark{\\frac{pos + 2}{10000^{2i/(${width} − 2)}}}`
      : `\\frac{pos}{10000^{2i/${width}}}`;
  const [input, ...more] = {
    none: [embedding],
    relative: [embedding, `s_{{i}{j}} = ${scoreFormula(model, "q_i", "k_j")} \\mark{+ b(j − i)}`],
    rotary: [embedding, `\\mark{(q_{2i}, q_{2i+1}) ${say("turnsBy")} \\frac{pos}{10000^{2i/d_k}}}`],
  }[model.positions] ?? [
    concatenates ? `\\mark{Concat}(${embedding}, PE(pos))` : `${embedding} + PE(pos)`,
    ...(model.positions === "learned"
      ? []
      : [
          `PE(pos, ${halves ? "\\mark{i}" : "2i"}) = sin ${angle}`,
          `PE(pos, ${halves ? `\\mark{${width}/2 + i}` : "2i + 1"}) = cos ${angle}`,
        ]),
  ];
  return formulas(`x = ${model.embedding_norm ? `\\mark{Norm}(${input})` : input}`, ...more);
}

function tokenChips({ state, trace, set }) {
  const { tokens, ids } = trace.inputs(state.kind);
  const chip = (token, index) => [index, [piece(token), el("small", { title: say("tokenId") }, ids[index])]];
  return choices(
    "token",
    say("followedToken"),
    tokens.map(chip),
    state.token,
    (token) => set({ token }),
    "chips",
  );
}

/** The tokens that are not part of the text. */
function addedTokens({ data }, stack) {
  if (stack === "decoder")
    return [
      phrase("startsDecoder", quoted(data.decoder_input.tokens[0])),
      data.forced_length > 0 && phrase("namesLanguage", quoted(data.decoder_output.tokens[0])),
    ];
  const {
    prompt_length: length,
    encoder_input: { tokens },
  } = data;
  const prompt = tokens.slice(0, length).join("").replaceAll("▁", " ").trim();
  return [
    length > 0 && phrase(data.architecture.encoder ? "opensText" : "tellsTask", quoted(prompt)),
    phrase("endsText", quoted(tokens.at(-1))),
  ];
}

function biasPanel({ state, trace }, stack, tokens) {
  const rows = tokens.map((_, token) => trace.row(`${stack}.position_bias`, state.head, token));
  const scale = fullColourAt(rows);
  const canvas = pixels(rows, signed(scale), {
    class: "matrix",
    role: "img",
    "aria-label": say("positionBias"),
  });
  withTip(canvas, (x, y) => {
    const [query, key] = [Math.floor(y * tokens.length), Math.floor(x * tokens.length)];
    return say("distance", bare(tokens[query]), bare(tokens[key]), key - query, number(rows[query][key]));
  });
  return [phrase("biasOfHead", state.head), canvas, scale];
}

export function inputStage(view) {
  const { state, trace, set } = view;
  const stack = stackOf(state.kind);
  const model = trace.modelOf(stack);
  const { tokens, ids } = trace.inputs(stack);
  const relative = model.positions === "relative";
  const hasTable = trace.arrays.has(`${stack}.positions`);
  const concatenates = model.position_mode === "concat";
  const tokenWidth = trace.row(`${stack}.embeddings`, 0).length;
  const width = trace.model[`${stack === "encoder" ? "source" : "target"}_embedding_width`] ?? tokenWidth;
  const scale = `\\sqrt{${width === model.d_model ? "d_model" : width}}`;
  const row = model.scale_embeddings ? `E[id] · ${scale}` : "\\mark{E[id]}";
  const embedding = width === tokenWidth ? row : `${row} \\mark{W_in}`;
  const parts = [
    [say("embeddings"), embedding, tokens.map((_, token) => trace.row(`${stack}.embeddings`, token))],
  ];
  if (hasTable) {
    parts.push([
      `${concatenates ? "" : "+ "}${say("positionTable")}`,
      "PE(pos)",
      tokens.map((_, token) => trace.row(`${stack}.positions`, token)),
    ]);
    parts.push([`= ${say("stackInput")}`, "x", tokens.map((_, token) => trace.input(stack, token))]);
  }
  const scales = parts.map(([, , rows]) => fullColourAt(rows));
  const panels = parts.map(([name, , rows], index) => [
    name,
    matrix(rows, tokens, scales[index], name, (token) => set({ token })),
    scales[index],
  ]);
  if (relative) panels.push(biasPanel(view, stack, tokens));
  const labels = tokens.map((token, index) =>
    el("bdi", { class: index === state.token && "chosen" }, bare(token)),
  );
  const panel = ([caption, canvas, scale]) =>
    el(
      "figure",
      {},
      el("figcaption", {}, caption),
      el(
        "div",
        { class: "labelled" },
        el(
          "div",
          { class: "labels" },
          labels.map((label) => label.cloneNode(true)),
        ),
        canvas,
      ),
      colourKey(scale),
    );
  const sides = [
    ["encoder", say("sourceSide")],
    ["decoder", say("targetSide")],
  ];
  return [
    stageOpening(trace, 1, "inputStage", "3.4–3.5", phrase("inputLead", width, order(model, hasTable))),
    inputFormulas(model, embedding),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        choices("side", say("side"), sides, stack, (kind) => set({ kind })),
        el("span", { class: "hint" }, say("chooseToken")),
      ),
      tokenChips(view),
      el("p", { class: "hint" }, sentences(phrase("standsForSpace", piece("▁")), ...addedTokens(trace, stack))),
      el(
        "div",
        { class: "matrices", style: { "--rows": tokens.length, "--chosen": state.token } },
        panels.map(panel),
      ),
      el("h3", {}, phrase("tokenAt", quoted(tokens[state.token]), String(ids[state.token]), state.token)),
      parts.map(([, formula, rows], index) => vectorRow(math(formula), rows[state.token], scales[index])),
    ),
  ];
}
