// Stage 1: tokens, embeddings, positions and their sum.

import { bare, choices, el, number, piece, quoted, withTip } from "./dom.js";
import { formulas, math, stageOpening } from "./formula.js";
import { colourKey, fullColourAt, matrix, pixels, signed, vectorRow } from "./strips.js";
import { stackOf } from "./trace.js";

function inputFormulas(model, embedding) {
  if (model.positions === "relative")
    return formulas(
      `x = ${embedding}`,
      `s_{{i}{j}} = ${model.score === "dot" ? "q_i · k_j" : "\\frac{q_i · k_j}{\\sqrt{d_k}}"} \\mark{+ b(j − i)}`,
    );
  const halves = model.positions === "sinusoidal_halves";
  const angle = "\\frac{pos}{10000^{2i/d_model}}";
  return formulas(
    `x = ${embedding} + PE(pos)`,
    `PE(pos, ${halves ? "\\mark{i}" : "2i"}) = sin ${angle}`,
    `PE(pos, ${halves ? "\\mark{d_model/2 + i}" : "2i + 1"}) = cos ${angle}`,
  );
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
    ];
  const {
    prompt_length: length,
    encoder_input: { tokens },
  } = data;
  const prompt = tokens.slice(0, length).join("").replaceAll("▁", " ").trim();
  return [
    length > 0 && [quoted(prompt), " tells the model what to do. "],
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
  const { model } = trace;
  const stack = stackOf(state.kind);
  const { tokens, ids } = trace.inputs(stack);
  const relative = model.positions === "relative";
  const embedding = model.scale_embeddings ? "E[id] · \\sqrt{d_model}" : "\\mark{E[id]}";
  const parts = [
    ["Embeddings", embedding, tokens.map((_, token) => trace.row(`${stack}.embeddings`, token))],
  ];
  if (!relative) {
    parts.push([
      "+ Position table",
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
      `The text is cut into tokens, and each token's id picks a row of ${model.d_model} learned numbers from the table `,
      math("E"),
      ". Attention by itself is blind to order, so ",
      relative
        ? "each head of this model adds to its scores a number that it has learned for that distance."
        : "a pattern of waves, different for every position, is added.",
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
