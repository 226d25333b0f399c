"""What many tests share: a toy language, small models, and the real command."""

import os
import random
import subprocess
import sys
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
TOY_MODEL = FIXTURES / "format-1"
COMMAND = [sys.executable, "-m", "zhuyi"]

# Codes reserved for private use, which no table or detector knows.
TOY_LANGUAGES = {"source": "qaa", "target": "qab"}
TOY_OPTIONS = ["--from", "qaa", "--to", "qab"]
TINY = {"d_model": 32, "d_ff": 64, "heads": 2, "encoder_layers": 1, "decoder_layers": 1, "batch_tokens": 300}
TINY_OPTIONS = [word for key, value in TINY.items() for word in ("--set", f"{key}={value}")]

_WORDS = dict(
    zip(
        ["red", "blue", "old", "new", "cat", "dog", "bird", "fish", "sees", "likes", "tree", "house"],
        ["ruba", "sini", "vana", "novi", "kati", "kuri", "manu", "ika", "kite", "ama", "puna", "doma"],
        strict=True,
    )
)


def toy_translation(sentence):
    """Word for word, in reverse order: it cannot be learned without attention and positions."""
    return " ".join(_WORDS[word] for word in reversed(sentence.rstrip(".").split())) + "."


def toy_pairs(count, seed=0):
    dice = random.Random(seed)
    sources = {}
    while len(sources) < count:
        sources[" ".join(dice.sample(sorted(_WORDS), dice.randint(3, 6))) + "."] = None
    return [(source, toy_translation(source)) for source in sources]


def write_pairs(path, pairs):
    path.write_text("".join(f"{source}\t{target}\n" for source, target in pairs), encoding="utf-8")
    return path


def run_zhuyi(*arguments, stdin=b"", env=None, cwd=None):
    """The real command in a process of its own. Line ends in the output are left as they came."""
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=300,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    assert "Traceback" not in result.stderr, result.stderr
    return result


def random_model(folder, *, pieces=None, seed=0, settings=None, **architecture):
    """The toy model's tokenizer on a network with random weights, sharp enough to have opinions."""
    import torch

    from zhuyi.models.folder import ModelFolder, write_model
    from zhuyi.nn import Architecture
    from zhuyi.nn.variants.kinds import build_network
    from zhuyi.text.tokenizer import Tokenizer

    toy = ModelFolder(TOY_MODEL)
    old = toy.source_tokenizer
    tokenizer = Tokenizer(old.model, old.pieces[:pieces], old.unknown_id, old.control_ids)
    shape = {"d_model": 16, "d_ff": 32, "heads": 4, "encoder_layers": 2, "decoder_layers": 2} | architecture
    config = Architecture().updated(
        {"source_vocab_size": len(tokenizer), "target_vocab_size": len(tokenizer)} | shape
    )
    torch.manual_seed(seed)
    weights = {
        name: (tensor + (0.05 if "variance" in name else 0.2) * torch.randn_like(tensor)).numpy()
        for name, tensor in build_network(config).state_dict().items()
    }
    changes = {"architecture": config, "placeholders": (), **(settings or {})}
    write_model(folder, toy.settings.updated(changes), weights, (tokenizer, tokenizer), "")
    return ModelFolder(folder)


VARIANTS = {
    "paper": {},
    "fast": {"norm_position": "pre", "feed_forward_bias": False},
    "marian": {
        "positions": "sinusoidal_halves",
        "activation": "silu",
        "attention_bias": True,
        "output_bias": True,
    },
    "t5": {
        "positions": "relative",
        "relative_buckets": 8,
        "relative_max_distance": 12,
        "norm": "rms",
        "norm_position": "pre",
        "score": "dot",
        "scale_embeddings": False,
        "scale_output": True,
    },
    "gated": {
        "gated": True,
        "activation": "gelu_tanh",
        "tie_output": False,
        "share_embeddings": False,
        "d_k": 6,
    },
}

_BERT_LIKE = {
    "d_model": 24,
    "d_ff": 40,
    "heads": 6,
    "encoder_layers": 2,
    "positions": "learned",
    "max_positions": 64,
    "embedding_norm": True,
    "scale_embeddings": False,
    "attention_bias": True,
    "activation": "gelu",
}
# Every choice of every part. The fast engine can run these first ones.
FAST_CHOICES = VARIANTS | {
    "dot": {"score": "dot"},
    "learned": {"positions": "learned", "max_positions": 8},
    "rotary": {"positions": "rotary"},
    "fairseq": {"positions": "sinusoidal_fairseq", "embedding_norm": True},
    "no positions": {"positions": "none"},
    "one head": {"heads": 1},
    "rms after": {"norm": "rms"},
}
CHOICES = FAST_CHOICES | {
    "additive": {"score": "additive"},
    "own score": {"score": "bilinear"},
    "concatenated": {"position_mode": "concat"},
    "learned, concatenated": {"positions": "learned", "position_mode": "concat", "position_width": 5},
    **{
        f"{norm} {place}": {"norm": norm, "norm_position": place}
        for norm in ("batch", "instance", "group")
        for place in ("pre", "post")
    },
    "free heads": {"heads": 3, "d_k": 7, "d_v": 2},
    "no residual": {"residual": False},
    "narrow table": {"source_embedding_width": 10, "target_embedding_width": 10},
    "two widths": {"source_embedding_width": 50, "target_embedding_width": 7, "share_embeddings": False},
    "lstm": {"kind": "rnn", "heads": 1, "positions": "none"},
    "gru, additive": {"kind": "rnn", "cell": "gru", "score": "additive"},
    "lstm alone": {"kind": "rnn", "attention": False},
    "gru alone": {"kind": "rnn", "cell": "gru", "attention": False, "decoder_layers": 1},
    "attention only": {"kind": "attention_only", "heads": 1, "d_v": 12},
    "bert": {"encoder": _BERT_LIKE, "share_embeddings": False},
}


def register_bilinear():
    """A user's own score, q W k, with a matrix for each head."""
    import torch

    from zhuyi.nn import register_score

    class Bilinear(torch.nn.Module):
        def __init__(self, heads, d_k):
            super().__init__()
            self.matrices = torch.nn.Parameter(torch.eye(d_k).repeat(heads, 1, 1) / d_k**0.5)

        def forward(self, queries, keys):
            return queries @ self.matrices @ keys.mT

    register_score("bilinear", Bilinear)
