// Stage 4: the heads joined and projected, the residual sum and its norm, and the feed-forward layer.

import { el, number, operand, range } from "../dom.js";
import { formulas, math, phrase, positionHeading, stageOpening } from "../formula.js";
import { say } from "../locale.js";
import { colourKey, fullColourAt, headColour, strip, vectorRow } from "../strips.js";
import { stackOf } from "../trace.js";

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

/** A norm's learned vectors, its result, and the arithmetic for the first number of that. */
function normRows({ x, mean, spread, gain, bias, result }, formula, model, remark) {
  const learned = (name, vector, meaning) =>
    vector && el("div", { class: "learned" }, vectorRow([math(name), el("small", {}, say(meaning))], vector));
  const rows = (moments) => [
    learned("g", gain, "gain"),
    learned("b", bias, "bias"),
    vectorRow([math(formula), [moments, remark].map((line) => line && el("small", {}, line))], result),
  ];
  if (!spread) return rows(); // this norm has no one mean for a token
  const [first, divisor] = [number(x[0], 3), number(spread, 3)];
  const centred = model.norm === "rms" ? first : `${first} − ${operand(mean, 3)}`;
  const scaled = `\\frac{${centred}}{${divisor}} × ${operand(gain[0], 3)}${bias ? ` + ${operand(bias[0], 3)}` : ""}`;
  return [
    rows(math(model.norm === "rms" ? `RMS = ${divisor}` : `μ = ${number(mean, 3)},  σ = ${divisor}`)),
    el("p", { class: "hint worked" }, say("workedNorm"), " ", math(`${scaled} = ${number(result[0])}`)),
  ];
}

function sublayerRows(trace, { path, layer, kind, x, output, sum, norm }, token, model) {
  const normFirst = model.norm_position === "pre";
  const scale = fullColourAt([x, output, sum]);
  const total = model.residual ? "X + Z" : "Z";
  let inner, outputFormula;
  if (kind) {
    inner = concatenation(trace, kind, layer, token);
    outputFormula = `Z = C W^O${model.attention_bias ? " \\mark{+ b^O}" : ""}`;
  } else {
    const names = feedForwardFormulas(model, normFirst ? "N" : "X");
    const hidden = trace.row(`${path}.hidden`, token);
    const active = say("activeUnits", trace.row(`${path}.active`)[token], model.d_ff);
    const remark = hidden.length < model.d_ff ? say("firstDrawn", active, hidden.length) : active;
    inner = vectorRow([math(names.hidden), el("small", {}, remark)], hidden);
    outputFormula = names.output;
  }
  return el(
    "div",
    { class: "sublayer" },
    el("h4", {}, say(kind ? `${kind}Title` : "feedForward")),
    vectorRow([math("X"), el("small", {}, say("comesIn"))], x, scale),
    normFirst && normRows(norm, "N = Norm(X)", model),
    inner,
    vectorRow(math(outputFormula), output, scale),
    vectorRow([math(total), normFirst && el("small", {}, say("goesOn"))], sum, scale),
    !normFirst && normRows(norm, `Norm(${total})`, model),
  );
}

function stackOutput(trace, stack, token, last) {
  const model = trace.modelOf(stack);
  const destination = phrase(`${stack}Destination`);
  return el(
    "div",
    { class: "sublayer" },
    el("h4", {}, say("stackOutput", say(stack))),
    model.norm_position === "pre"
      ? normRows(trace.finalNorm(stack, token, last), "\\mark{Norm(X)}", model, destination)
      : vectorRow([math("X"), el("small", {}, destination)], trace.row(`${stack}.output`, token)),
  );
}

export function layerStage({ state, trace }) {
  const stack = stackOf(state.kind);
  const model = trace.modelOf(stack);
  const added = model.residual ? "X + " : "";
  const normFirst = model.norm_position === "pre";
  const sublayers = trace.sublayers(stack, state.token).filter(({ layer }) => layer === state.layer);
  const isLast = state.layer === trace.layers(stack) - 1;
  return [
    stageOpening(
      trace,
      4,
      "layerStage",
      "3.1–3.3",
      phrase("layerLead", model.heads),
      say(model.residual ? "withResidual" : "withoutResidual"),
    ),
    formulas(
      normFirst ? `${added}Sublayer(\\mark{Norm(X)})` : `Norm(${added}Sublayer(X))`,
      model.norm === "rms" ? "Norm(x) = \\mark{\\frac{x}{RMS(x)}} ⊙ g" : "Norm(x) = \\frac{x − μ}{σ} ⊙ g + b",
      model.norm === "rms" ? "RMS(x) = \\sqrt{mean(x^2) + ε}" : "σ = \\sqrt{Var(x) + ε}",
    ),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "toolbar" },
        positionHeading(trace, stack, state.token, say("stackLayer", say(stack), state.layer)),
        colourKey(),
      ),
      sublayers.map((sublayer) => sublayerRows(trace, sublayer, state.token, model)),
      isLast
        ? stackOutput(trace, stack, state.token, sublayers.at(-1))
        : el("p", { class: "hint" }, say("nextLayer", state.layer + 1)),
    ),
  ];
}
