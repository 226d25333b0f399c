"""The whole network again, in NumPy and float64, from a model's weights file and the ids in the JSON."""

import math

import numpy as np

ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu_tanh": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
}


def softmax(scores):
    exponentials = np.exp(scores - scores.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)


def attention_path(kind, layer):
    stack = "encoder" if kind == "encoder" else "decoder"
    return f"{stack}.{layer}.{'cross' if kind == 'cross' else 'self'}_attention"


class Reference(dict):
    """Every tensor by the name that the inspector gives it."""

    def __init__(self, model, plain):
        self.weights = {name: array.astype(np.float64) for name, array in model.weights().items()}
        self.config = config = model.settings.architecture
        self.off = [(attention_path(kind, layer), head) for kind, layer, head in plain["disabled_heads"]]
        memory = self.stack("encoder", plain["encoder_input"]["ids"], config.encoder_layers, None)
        y = self.stack("decoder", plain["decoder_input"]["ids"], config.decoder_layers, memory)
        table = self.weights["embedding.weight" if config.tie_output else "output.weight"]
        y = y / math.sqrt(config.d_model) if config.scale_output else y
        self["logits"] = y @ table.T + self.weights.get("output_bias", 0)

    def keep(self, name, array):
        self[name] = array
        return array

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def norm(self, name, path, x):
        centred = x - x.mean(-1, keepdims=True) if self.config.norm == "layer" else x
        normed = centred / np.sqrt((centred**2).mean(-1, keepdims=True) + self.config.norm_epsilon)
        normed = normed * self.keep(f"{path}.norm.gain", self.weights[f"{name}.norm.weight"])
        if self.config.norm == "layer":
            normed = normed + self.keep(f"{path}.norm.bias", self.weights[f"{name}.norm.bias"])
        return normed

    def stack(self, stack, ids, layers, memory):
        config, length = self.config, len(ids)
        own_table = stack == "encoder" and not config.share_embeddings
        x = self.weights["source_embedding.weight" if own_table else "embedding.weight"][ids]
        x = self.keep(f"{stack}.embeddings", x * math.sqrt(config.d_model) if config.scale_embeddings else x)
        offsets = np.triu(np.full((length, length), -np.inf), 1) if stack == "decoder" else 0
        if config.positions == "relative":
            offsets = offsets + self.keep(f"{stack}.position_bias", self.position_bias(stack, length))
        else:
            x = x + self.keep(f"{stack}.positions", self.position_table(length))
        self[f"{stack}.input"] = x
        for layer in range(layers):
            x = self.sublayer(stack, layer, "self_attention", x, self.attention, None, offsets)
            if stack == "decoder":
                x = self.sublayer(stack, layer, "cross_attention", x, self.attention, memory, 0)
            x = self.sublayer(stack, layer, "feed_forward", x, self.feed_forward)
        return self.keep(
            f"{stack}.output", self.norm(stack, stack, x) if config.norm_position == "pre" else x
        )

    def position_table(self, length):
        width = self.config.d_model
        table = np.zeros((length, width))
        for position, i in np.ndindex(length, width // 2):
            columns = [2 * i, 2 * i + 1] if self.config.positions == "sinusoidal" else [i, width // 2 + i]
            angle = position / 10000 ** (2 * i / width)
            table[position, columns] = math.sin(angle), math.cos(angle)
        return table

    def position_bias(self, stack, length):
        learned = self.weights[f"{stack}.relative_positions.weight"]
        count = len(learned) // 2 if stack == "encoder" else len(learned)

        def bucket(i, j):
            distance, near = abs(j - i) if stack == "encoder" else max(i - j, 0), count // 2
            if distance >= near:
                far = math.log(distance / near, self.config.relative_max_distance / near)
                distance = min(near + int(far * (count - near)), count - 1)
            return distance + (count if stack == "encoder" and j > i else 0)

        return learned[[[bucket(i, j) for j in range(length)] for i in range(length)]].transpose(2, 0, 1)

    def sublayer(self, stack, layer, part, x, function, *arguments):
        name, path = f"{stack}.layers.{layer}.{part}", f"{stack}.{layer}.{part}"
        norm_first = self.config.norm_position == "pre"
        self[f"{path}.x"] = x  # the page shows it; the JSON has it as the result of the sublayer before
        inputs = self.keep(f"{path}.input", self.norm(f"{name}_residual", path, x) if norm_first else x)
        output = self.keep(f"{path}.output", function(name, path, inputs, *arguments))
        total = self.keep(f"{path}.sum", x + output)
        return self.keep(
            f"{path}.result", total if norm_first else self.norm(f"{name}_residual", path, total)
        )

    def attention(self, name, path, x, memory, offsets):
        def projected(matrix, kept, source):
            split = np.split(self.linear(f"{name}.{matrix}", source), self.config.heads, axis=1)
            return self.keep(f"{path}.{kept}", np.stack(split))

        memory = x if memory is None else memory
        q = projected("query", "queries", x)
        k, v = projected("key", "keys", memory), projected("value", "values", memory)
        products = self.keep(f"{path}.products", np.einsum("hid,hjd->hij", q, k))
        divisor = 1 if self.config.score == "dot" else math.sqrt(q.shape[-1])
        masked = self.keep(f"{path}.masked_scores", self.keep(f"{path}.scores", products / divisor) + offsets)
        heads = self.keep(f"{path}.heads", self.keep(f"{path}.weights", softmax(masked)) @ v)
        heads[[head for where, head in self.off if where == path]] = 0
        return self.linear(f"{name}.output", np.concatenate(heads, axis=1))

    def feed_forward(self, name, path, x):
        hidden = ACTIVATIONS[self.config.activation](self.linear(f"{name}.expand", x))
        if self.config.gated:
            hidden = hidden * self.linear(f"{name}.gate", x)
        return self.linear(f"{name}.contract", self.keep(f"{path}.hidden", hidden))
