"""Where a model differs from the base model of "Attention Is All You Need"."""

from dataclasses import dataclass

from zhuyi.config import Architecture

Said = tuple[str, str]  # in English, and in Chinese

_PAPER = Architecture()
_NOTHING = ("", "")
_ACTIVATIONS = {
    "gelu": ("GELU", "GELU"),
    "gelu_tanh": ("GELU, in its tanh approximation", "GELU（tanh 近似）"),
    "silu": ("SiLU (swish)", "SiLU（swish）"),
}
_HALVES = (
    "The sines fill the first half of the position table, and the cosines the second.",
    "位置表的前一半是正弦，后一半是余弦。",
)
_POSITIONS = {
    "sinusoidal_halves": _HALVES,
    "sinusoidal_fairseq": (
        f"{_HALVES[0]} Their frequencies differ slightly, and the first token is at position 2.",
        f"{_HALVES[1]}频率略有不同，而且第一个词元的位置是 2。",
    ),
    "learned": ("The position table is learned.", "位置表是学到的。"),
    "rotary": (
        "There is no position table: self-attention turns queries and keys by their positions.",
        "没有位置表：自注意力按位置旋转查询和键。",
    ),
    "relative": (
        "There is no position table: self-attention adds a learned bias for each distance.",
        "没有位置表：自注意力为每种距离加上一个学到的偏置。",
    ),
    "none": ("There is no position table.", "没有位置表。"),
}
_SCORES = {
    "dot": ("Scores are not divided by √d_k.", "分数不除以 √d_k。"),
    "additive": ("Scores are additive: w · tanh(q + k).", "分数是加性的：w · tanh(q + k)。"),
}
_NORMS = {
    "rms": (
        "RMSNorm: it subtracts no mean and adds no bias",
        "均方根归一化（RMSNorm）：不减均值，也不加偏置",
    ),
    "group": (
        "group norm: each group of a token's features has a mean of its own",
        "组归一化：词元的各维分成几组，每组有自己的均值",
    ),
    "instance": (
        "instance norm: each feature's mean is over the sentence, or in the decoder over its start",
        "实例归一化：每一维在整句上求均值，在解码器里则只用已读入的部分",
    ),
    "batch": (
        "batch norm: each feature's mean is the one that it had in training",
        "批归一化：每一维用它在训练时的均值",
    ),
}
_TABLE_WIDTH = ("The embeddings are d_model wide.", "嵌入的宽度是 d_model。")
# For each setting: the stage of the page that it changes, and what the paper does.
_IN_THE_PAPER: dict[str, tuple[int, Said]] = {
    "kind": (
        4,
        ("Each layer has self-attention and a feed-forward network.", "每层都有自注意力和前馈网络。"),
    ),
    "attention": (2, ("The decoder attends to the source.", "解码器会注意原文。")),
    "encoder": (1, ("The encoder is learned from nothing.", "编码器是从零学起的。")),
    "positions": (
        1,
        ("Sines and cosines, interleaved, are added to the embeddings.", "正弦和余弦交错排列，加到嵌入上。"),
    ),
    "position_mode": (1, ("Positions are added.", "位置是加上去的。")),
    "embedding_norm": (1, ("The input is not normalised.", "输入不做归一化。")),
    "source_embedding_width": (1, _TABLE_WIDTH),
    "target_embedding_width": (1, _TABLE_WIDTH),
    "scale_embeddings": (1, ("Embeddings are multiplied by √d_model.", "嵌入要乘以 √d_model。")),
    "share_embeddings": (1, ("Source and target share one embedding table.", "原文和译文共用一张嵌入表。")),
    "score": (3, ("Scores are divided by √d_k.", "分数要除以 √d_k。")),
    "attention_bias": (3, ("The projections of attention have no biases.", "注意力的投影没有偏置。")),
    "norm_position": (4, ("The norm follows each residual sum.", "归一化在每次残差相加之后。")),
    "norm": (4, ("The norm is LayerNorm.", "使用层归一化（LayerNorm）。")),
    "residual": (4, ("A sublayer's input is added to its output.", "子层的输入会加到它的输出上。")),
    "activation": (4, ("The activation is ReLU.", "激活函数是 ReLU。")),
    "gated": (4, ("The feed-forward layer has two matrices.", "前馈网络有两个矩阵。")),
    "feed_forward_bias": (4, ("The feed-forward layer has biases.", "前馈网络有偏置。")),
    "scale_output": (
        5,
        ("The decoder's output goes to the output layer as it is.", "解码器的输出原样送入输出层。"),
    ),
    "tie_output": (5, ("The output layer is the embedding table.", "输出层就是嵌入表。")),
    "output_bias": (5, ("The logits have no bias.", "logit 不加偏置。")),
}
# What a model does instead, for the settings that have only one other value.
_OTHERWISE = {
    "attention": ("There is no attention.", "没有注意力。"),
    "position_mode": (
        "Positions are concatenated: they have features of their own.",
        "位置是拼接上去的：它单独占几维。",
    ),
    "embedding_norm": ("A LayerNorm follows the input.", "输入之后有一次层归一化。"),
    "scale_embeddings": ("Embeddings are not scaled.", "嵌入不做缩放。"),
    "share_embeddings": ("Source and target each have an embedding table.", "原文和译文各有一张嵌入表。"),
    "attention_bias": (
        "The query, key, value and output projections each add a bias.",
        "查询、键、值和输出的投影各加一个偏置。",
    ),
    "norm_position": (
        "The norm comes before each sublayer (pre-norm), and once more after the last layer.",
        "归一化在每个子层之前（pre-norm），最后一层之后再做一次。",
    ),
    "residual": ("Nothing is added to a sublayer's output.", "子层的输出不加上输入。"),
    "gated": (
        "The feed-forward layer is gated: a third matrix's output multiplies the hidden units.",
        "前馈网络带门控：第三个矩阵的输出与隐藏单元相乘。",
    ),
    "feed_forward_bias": ("The feed-forward layer has no biases.", "前馈网络没有偏置。"),
    "scale_output": (
        "The decoder's output is divided by √d_model before the output layer.",
        "解码器的输出先除以 √d_model，再送入输出层。",
    ),
    "tie_output": ("The output layer has its own matrix.", "输出层有自己的矩阵。"),
    "output_bias": ("A bias is added to the logits.", "logit 会加上偏置。"),
}


@dataclass(frozen=True)
class Departure:
    setting: str  # a field of the architecture, or "size"
    stage: int  # of the page, from 1 to 5; 0 for the model as a whole
    paper: str
    model: str


def departures_of(architecture: Architecture, *, chinese: bool = False) -> tuple[Departure, ...]:
    size = Departure("size", 0, _size(_PAPER)[chinese], _size(architecture)[chinese])
    instead = _instead(architecture)
    changed = (
        Departure(setting, stage, paper[chinese], instead[setting][chinese])
        for setting, (stage, paper) in _IN_THE_PAPER.items()
        if getattr(architecture, setting) != getattr(_PAPER, setting)
        # Only a Transformer has layers of the kind that stage 4 speaks of.
        and (architecture.is_transformer or stage != 4 or setting == "kind")
    )
    return (*changed,) if size.paper == size.model else (size, *changed)


def _size(network: Architecture) -> Said:
    if not network.is_transformer:
        return f"Width {network.d_model}.", f"宽度 {network.d_model}。"
    layers, key, value = _layers(network), network.key_width, network.value_width
    values = (f" (values: {value})", f"（值的宽度 {value}）") if value != key else _NOTHING
    return (
        f"{layers} layers of width {network.d_model}, "
        f"{network.heads} heads of width {key}{values[0]}, feed-forward width {network.d_ff}.",
        f"{layers} 层，宽度 {network.d_model}；"
        f"{network.heads} 个头，每个宽度 {key}{values[1]}；前馈网络宽度 {network.d_ff}。",
    )


def _layers(network: Architecture) -> str:
    return f"{network.encoder_layers} + {network.decoder_layers}"


def _table(side: Said, width: int) -> Said:
    return (
        f"The {side[0]}'s table is {width} wide, and is projected to the network's width where that differs.",
        f"{side[1]}嵌入表的宽度是 {width}；与网络的宽度不同时，会投影到网络的宽度。",
    )


def _instead(network: Architecture) -> dict[str, Said]:
    """What this network does, for each setting that is not the paper's."""
    layers, cell, bert = _layers(network), network.cell.upper(), network.encoder_side
    rnn = f"{layers} recurrent layers: {cell}s.", f"{layers} 个循环层，用的是 {cell}。"
    alone = "Attention alone, with no layers round it.", "只有注意力，前后没有别的层。"
    module = f"Scores come from the module “{network.score}”.", f"分数由模块“{network.score}”算出。"
    norm, activation = _NORMS.get(network.norm, _NOTHING), _ACTIVATIONS.get(network.activation, _NOTHING)
    return _OTHERWISE | {
        "kind": rnn if network.kind == "rnn" else alone,
        "encoder": (
            f"The encoder is a pretrained BERT of width {bert.d_model}, with {bert.heads} heads, learned "
            "positions, GELU and the norm after each sum. The other differences are the decoder's.",
            f"编码器是预训练的 BERT，宽度 {bert.d_model}，有 {bert.heads} 个头，位置表是学到的，使用 GELU，"
            "归一化在每次相加之后。其余的不同之处说的都是解码器。",
        ),
        "positions": _POSITIONS.get(network.positions, _NOTHING),
        "source_embedding_width": _table(("source", "原文"), network.source_width),
        "target_embedding_width": _table(("target", "译文"), network.target_width),
        "score": _SCORES.get(network.score, module),
        "norm": (f"The norm is {norm[0]}.", f"使用{norm[1]}。"),
        "activation": (f"The activation is {activation[0]}.", f"激活函数是 {activation[1]}。"),
    }
