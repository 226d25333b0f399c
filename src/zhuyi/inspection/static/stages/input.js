// Stage 1: tokens, embeddings, positions and their sum.

import { bare, choices, el, number, piece, quoted, withTip } from "../dom.js";
import { formulas, math, scoreFormula, stageOpening } from "../formula.js";
import { colourKey, fullColourAt, matrix, pixels, signed, vectorRow } from "../strips.js";
import { stackOf } from "../trace.js";

const WAVES = "a pattern of waves, different for every position, is ";
const ORDER = {
  sinusoidal: WAVES,
  sinusoidal_halves: WAVES,
  sinusoidal_fairseq: WAVES,
  learned: "a vector that was learned for each position is ",
  rotary: "self-attention in this model turns each pair of features in a query or key by its position.",
  relative: "each head of this model adds to its scores a number that it has learned for that distance.",
  none: "a model without positions can tell it only from its recurrence or its mask, if it has one.",
};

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
    rotary: [embedding, "\\mark{(q_{2i}, q_{2i+1}) turns by \\frac{pos}{10000^{2i/d_k}}}"],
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
  const chip = (token, index) => [index, [piece(token), el("small", { title: "token id" }, ids[index])]];
  return choices(
    "token",
    "The token to follow",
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
      quoted(data.decoder_input.tokens[0]),
      " starts the decoder, and shifts the translation one place to the right.",
      data.forced_length > 0 && [" ", quoted(data.decoder_output.tokens[0]), " names the language to write."],
    ];
  const {
    prompt_length: length,
    encoder_input: { tokens },
  } = data;
  const prompt = tokens.slice(0, length).join("").replaceAll("▁", " ").trim();
  return [
    length > 0 && [quoted(prompt), data.architecture.encoder ? " opens it. " : " tells the model what to do. "],
    quoted(tokens.at(-1)),
    " ends the text.",
  ];
}

function biasPanel({ state, trace }, stack, tokens) {
  const rows = tokens.map((_, token) => trace.row(`${stack}.position_bias`, state.head, token));
  const scale = fullColourAt(rows);
  const canvas = pixels(rows, signed(scale), {
    class: "matrix",
    role: "img",
    "aria-label": "The position bias",
  });
  withTip(canvas, (x, y) => {
    const [query, key] = [Math.floor(y * tokens.length), Math.floor(x * tokens.length)];
    return `${bare(tokens[query])} → ${bare(tokens[key])}, distance ${key - query}: ${number(rows[query][key])}`;
  });
  return [["Bias ", math("b(j − i)"), ` of head ${state.head}, a column for each key`], canvas, scale];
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
    ["Embeddings", embedding, tokens.map((_, token) => trace.row(`${stack}.embeddings`, token))],
  ];
  if (hasTable) {
    parts.push([
      concatenates ? "Position table" : "+ Position table",
      "PE(pos)",
      tokens.map((_, token) => trace.row(`${stack}.positions`, token)),
    ]);
    parts.push(["= Input", "x", tokens.map((_, token) => trace.input(stack, token))]);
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
    ["encoder", "Source, for the encoder"],
    ["decoder", "Translation, for the decoder"],
  ];
  return [
    stageOpening(
      trace,
      1,
      "From tokens to vectors",
      "3.4–3.5",
      `The text is cut into tokens, and each token's id picks a row of ${width} learned numbers from the table `,
      math("E"),
      ". Attention by itself is blind to order, so ",
      ORDER[model.positions],
      hasTable && (concatenates ? "put beside it." : "added."),
    ),
    inputFormulas(model, embedding),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        choices("side", "Side", sides, stack, (kind) => set({ kind })),
        el("span", { class: "hint" }, "Choose a token to follow."),
      ),
      tokenChips(view),
      el("p", { class: "hint" }, piece("▁"), " stands for a space. ", addedTokens(trace, stack)),
      el(
        "div",
        { class: "matrices", style: { "--rows": tokens.length, "--chosen": state.token } },
        panels.map(panel),
      ),
      el("h3", {}, quoted(tokens[state.token]), `: id ${ids[state.token]}, at position ${state.token}`),
      parts.map(([, formula, rows], index) => vectorRow(math(formula), rows[state.token], scales[index])),
    ),
  ];
}
