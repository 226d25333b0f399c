"""The page stays small."""

import json

import numpy as np
from support import TOY_MODEL

import zhuyi
from zhuyi.config import Architecture
from zhuyi.models.folder import ModelFolder, write_model
from zhuyi.models.shapes import expected_shapes


def test_a_40_token_sentence_on_the_base_model_gives_a_page_under_5_mb(tmp_path):
    """Random weights are the worst case, because noise does not compress."""
    toy, dice = ModelFolder(TOY_MODEL), np.random.default_rng(0)
    base = Architecture(source_vocab_size=446, target_vocab_size=446)
    weights = {
        name: (dice.random(shape, np.float32) - 0.5) / 4 + name.endswith("norm.weight")
        for name, shape in expected_shapes(base).items()
    }
    write_model(
        tmp_path, toy.settings.updated({"architecture": base}), weights, (toy.source_tokenizer,) * 2, ""
    )
    inspection = zhuyi.inspect("red cat sees old dog " * 8, model=tmp_path, translation="kuri ika " * 30)
    assert (len(inspection.encoder_input.ids), len(inspection.steps), inspection.departures) == (41, 61, ())
    assert len(inspection.html().encode()) < 5_000_000
    assert json.loads(inspection.to_json())["arrays"]["levels"] >= 31
    (tmp_path / "model.safetensors").unlink()
