"""Running `train` in this process, on the toy language."""

import torch
from safetensors.torch import load_file
from support import TINY, TOY_LANGUAGES

import zhuyi
from zhuyi.training import Note


def train(data, output, *, settings=None, shape=TINY, **options):
    """The result, and all the events."""
    events = []
    options = TOY_LANGUAGES | {"device": "cpu", "threads": 1} | options
    result = zhuyi.train(
        data, output=output, settings=shape | (settings or {}), monitor=events.append, **options
    )
    return result, events


def notes(events):
    return "\n".join(str(event) for event in events if isinstance(event, Note))


def assert_same_weights(first, second, tolerance=0):
    for name in ("model.safetensors", "training/checkpoint.safetensors"):
        torch.testing.assert_close(load_file(first / name), load_file(second / name), rtol=0, atol=tolerance)
