// One inspection's numbers. What the data leaves out is worked out here, by the model's own formulas.

import { rowOf, unpack } from "./arrays.js";
import { range, total } from "./dom.js";

export const KINDS = ["encoder", "decoder", "cross"];

export function stackOf(kind) {
  return kind === "encoder" ? "encoder" : "decoder";
}

export function attentionPath(kind, layer) {
  return `${stackOf(kind)}.${layer}.${kind === "cross" ? "cross" : "self"}_attention`;
}

function added(left, right) {
  return left.map((value, index) => value + right[index]);
}

export async function traceOf(data) {
  return new Trace(data, await unpack(data.arrays));
}

class Trace {
  #weights = new Map();

  constructor(data, arrays) {
    this.data = data;
    this.arrays = arrays;
    this.model = data.architecture;
    this.beam = Math.max(data.decoding.beam, data.decoding.n_best);
    const forced = data.steps.slice(data.forced_length).filter(({ given }) => given && !data.scored);
    this.setup = { off: data.disabled_heads, prefix: forced.map(({ taken }) => taken.id), given: data.scored };
  }

  /** The settings of this kind's stack. A pretrained encoder has its own. */
  modelOf(kind) {
    return (kind === "encoder" && this.model.encoder) || this.model;
  }

  keyWidth(kind) {
    return this.arrays.get(`${attentionPath(kind, 0)}.keys`).shape.at(-1);
  }

  row(name, ...indices) {
    return this.arrays.has(name) ? rowOf(this.arrays.get(name), ...indices) : null;
  }

  /** How many have this kind of attention. An RNN has at most cross-attention. */
  layers(kind) {
    return this.data.attention_shapes[kind][0];
  }

  headCount(kind) {
    return this.data.attention_shapes[kind][1];
  }

  heads(kind) {
    return range(this.layers(kind)).flatMap((layer) =>
      range(this.headCount(kind)).map((head) => ({ layer, head })),
    );
  }

  /** The tokens that this kind's stack reads. */
  inputs(kind) {
    return this.data[`${stackOf(kind)}_input`];
  }

  /** Cross-attention looks for what to write next, so its rows are named after the tokens written. */
  queries(kind) {
    return kind === "cross" ? this.data.decoder_output : this.inputs(kind);
  }

  keys(kind) {
    return kind === "decoder" ? this.data.decoder_input : this.data.encoder_input;
  }

  isOff(kind, layer, head) {
    return this.data.disabled_heads.some((off) => off[0] === kind && off[1] === layer && off[2] === head);
  }

  /** One query's way from its dot products to its weights: each is a row with an entry for every key. */
  scoring(kind, layer, head, token) {
    const path = attentionPath(kind, layer);
    const products = this.row(`${path}.products`, head, token); // a score module has none
    const scores =
      this.modelOf(kind).score === "scaled_dot"
        ? products.map((product) => product / Math.sqrt(this.keyWidth(kind)))
        : (products ?? this.row(`${path}.scores`, head, token));
    const bias = kind === "cross" ? null : this.row(`${kind}.position_bias`, head, token);
    const masked = (bias ? added(scores, bias) : scores).map((score, key) =>
      kind === "decoder" && key > token ? -Infinity : score,
    );
    const largest = Math.max(...masked);
    const exponentials = masked.map((score) => Math.exp(score - largest));
    const sum = total(exponentials);
    return { products, scores, bias, masked, weights: exponentials.map((value) => value / sum) };
  }

  /** [queries][keys] */
  weights(kind, layer, head) {
    const key = `${kind} ${layer} ${head}`;
    if (!this.#weights.has(key)) {
      this.#weights.set(
        key,
        this.queries(kind).ids.map((_, token) => this.scoring(kind, layer, head, token).weights),
      );
    }
    return this.#weights.get(key);
  }

  /** The weighted sum of the values: zeros, if the head is off. */
  headOutput(kind, layer, head, token) {
    const name = `${attentionPath(kind, layer)}.values`;
    const output = new Float32Array(this.arrays.get(name).shape.at(-1));
    if (this.isOff(kind, layer, head)) return output;
    this.weights(kind, layer, head)[token].forEach((weight, key) => {
      this.row(name, head, key).forEach((value, feature) => (output[feature] += weight * value));
    });
    return output;
  }

  input(stack, token) {
    const [embedding, position] = [
      this.row(`${stack}.embeddings`, token),
      this.row(`${stack}.positions`, token),
    ];
    const concatenates = this.modelOf(stack).position_mode === "concat";
    const joined = position && (concatenates ? Float32Array.of(...embedding, ...position) : added(embedding, position));
    return this.row(`${stack}.input`, token) ?? joined ?? embedding;
  }

  /** The norm at `path` of `x`, with all that goes into it. Only LayerNorm and RMSNorm have `moments`. */
  #norm(path, token, x, moments) {
    const [mean, spread] = moments ?? [];
    const [gain, bias] = [this.row(`${path}.norm.gain`), this.row(`${path}.norm.bias`)];
    const result =
      this.row(`${path}.normed`, token) ??
      x.map((value, at) => ((value - mean) / spread) * gain[at] + (bias?.[at] ?? 0));
    return { x, mean, spread, gain, bias, result };
  }

  /** One token's way through every sublayer of a stack, in order. */
  sublayers(stack, token) {
    const kinds = stack === "encoder" ? ["encoder", null] : ["decoder", "cross", null];
    const { norm_position: place, residual } = this.modelOf(stack);
    const normFirst = place === "pre";
    let x = this.input(stack, token);
    let momentsOfX = this.row(`${stack}.moments`, token);
    return range(this.layers(stack)).flatMap((layer) =>
      kinds.map((kind) => {
        const path = kind ? attentionPath(kind, layer) : `${stack}.${layer}.feed_forward`;
        const output = this.row(`${path}.output`, token);
        const [sum, momentsOfSum] = [residual ? added(x, output) : output, this.row(`${path}.moments`, token)];
        const norm = this.#norm(path, token, ...(normFirst ? [x, momentsOfX] : [sum, momentsOfSum]));
        const sublayer = { path, layer, kind, x, output, sum, norm };
        [x, momentsOfX] = [normFirst ? sum : norm.result, momentsOfSum];
        return sublayer;
      }),
    );
  }

  /** The norm that ends a pre-norm stack, after its `last` sublayer. */
  finalNorm(stack, token, last) {
    const norm = this.#norm(stack, token, last.sum, this.row(`${last.path}.moments`, token));
    return { ...norm, result: this.row(`${stack}.output`, token) };
  }

  /** All the heads of a kind, ranked by how much one word attends to another, as `Inspection.links` does. */
  links(kind, word, other) {
    const weighed = this.heads(kind).map(({ layer, head }) => {
      const rows = this.weights(kind, layer, head).slice(word.start, word.end);
      return {
        layer,
        head,
        weight: total(rows.map((row) => total(row.subarray(other.start, other.end)))) / rows.length,
      };
    });
    return weighed.sort((first, second) => second.weight - first.weight);
  }
}
