// Stage 4: the heads joined and projected, the residual sum and its norm, and the feed-forward layer.

import { el, number, range } from "../dom.js";
import { formulas, math, positionName, stageOpening } from "../formula.js";
import { colourKey, fullColourAt, headColour, strip, vectorRow } from "../strips.js";
import { KINDS, stackOf } from "../trace.js";

const ACTIVATION_NAMES = { gelu: "GELU", gelu_tanh: "GELU_tanh", silu: "SiLU" };

function feedForwardFormulas(model, input) {
  const affine = (x, index) => `${x} W_${index}${model.feed_forward_bias ? ` + b_${index}` : ""}`;
  const activation = ACTIVATION_NAMES[model.activation];
  const hidden = activation ? `\\mark{${activation}}(${affine(input, 1)})` : `max(0, ${affine(input, 1)})`;
  return {
    hidden: `h = ${hidden}${model.gated ? ` \\mark{⊙ (${affine(input, 3)})}` : ""}`,
    output: `Z = ${affine("h", 2)}`,
  };
}

export function concatenation(trace, kind, layer, token) {
  const outputs = range(trace.headCount(kind)).map((head) => trace.headOutput(kind, layer, head, token));
  const scale = fullColourAt(outputs);
  const part = (output, head) =>
    el("span", { style: { "--head": headColour(head) } }, strip(output, scale), el("small", {}, head));
  const joined = Float32Array.from(outputs.flatMap((output) => [...output]));
  return vectorRow(
    math(`C = Concat(z_0, …, z_${outputs.length - 1})`),
    joined,
    scale,
    el("span", { class: "concatenated" }, outputs.map(part)),
  );
}

function sublayerRows(trace, { path, layer, kind, x, output, sum, normed, mean, spread }, token, model) {
  const normFirst = model.norm_position === "pre";
  const scale = fullColourAt([x, output, sum]);
  const moments =
    spread && (model.norm === "rms" ? `RMS = ${number(spread)}` : `μ = ${number(mean, 3)},  σ = ${number(spread)}`);
  const total = model.residual ? "X + Z" : "Z";
  const norm = vectorRow(
    [math(normFirst ? "N = Norm(X)" : `Norm(${total})`), moments && el("small", {}, math(moments))],
    normed,
  );
  let inner, outputFormula;
  if (kind) {
    inner = concatenation(trace, kind, layer, token);
    outputFormula = `Z = C W^O${model.attention_bias ? " \\mark{+ b^O}" : ""}`;
  } else {
    const names = feedForwardFormulas(model, normFirst ? "N" : "X");
    const hidden = trace.row(`${path}.hidden`, token);
    const drawn = hidden.length < model.d_ff ? `; the first ${hidden.length} are drawn` : "";
    const active = `${trace.row(`${path}.active`)[token]} of ${model.d_ff} units are above 0${drawn}`;
    inner = vectorRow([math(names.hidden), el("small", {}, active)], hidden);
    outputFormula = names.output;
  }
  return el(
    "div",
    { class: "sublayer" },
    el("h4", {}, kind ? KINDS[kind] : "Feed-forward"),
    vectorRow([math("X"), el("small", {}, "what comes in")], x, scale),
    normFirst && norm,
    inner,
    vectorRow(math(outputFormula), output, scale),
    vectorRow([math(total), normFirst && el("small", {}, "what goes on")], sum, scale),
    !normFirst && norm,
  );
}

export function layerStage({ state, trace }) {
  const stack = stackOf(state.kind);
  const model = trace.modelOf(stack);
  const added = model.residual ? "X + " : "";
  const normFirst = model.norm_position === "pre";
  const sublayers = trace.sublayers(stack, state.token).filter(({ layer }) => layer === state.layer);
  const isLast = state.layer === trace.layers(stack) - 1;
  const destination =
    stack === "encoder"
      ? "the keys and values of cross-attention are made from it"
      : "stage 5 turns it into the next token";
  return [
    stageOpening(
      trace,
      4,
      "The rest of the layer",
      "3.1–3.3",
      `The ${model.heads} heads' outputs are laid end to end and mixed by `,
      math("W^O"),
      model.residual
        ? ". The result is added to what came in, so a sublayer only has to learn a change. Then a small network works on each token alone, and its result is added in the same way."
        : ". The result takes the place of what came in. Then a small network works on each token alone.",
    ),
    formulas(
      normFirst ? `${added}Sublayer(\\mark{Norm(X)})` : `Norm(${added}Sublayer(X))`,
      model.norm === "rms" ? "Norm(x) = \\mark{\\frac{x}{RMS(x)}} ⊙ g" : "Norm(x) = \\frac{x − μ}{σ} ⊙ g + b",
      model.norm === "rms" ? "RMS(x) = \\sqrt{mean(x^2) + ε}" : "σ = \\sqrt{variance(x) + ε}",
    ),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        el("h3", {}, positionName(trace, stack, state.token), ` in ${stack} layer ${state.layer}`),
        colourKey(),
      ),
      sublayers.map((sublayer) => sublayerRows(trace, sublayer, state.token, model)),
      isLast
        ? el(
            "div",
            { class: "sublayer" },
            el("h4", {}, `The ${stack}'s output`),
            vectorRow(
              [math(normFirst ? "\\mark{Norm(X)}" : "X"), el("small", {}, destination)],
              trace.row(`${stack}.output`, state.token),
            ),
          )
        : el("p", { class: "hint" }, `The last row is what layer ${state.layer + 1} takes in.`),
    ),
  ];
}
