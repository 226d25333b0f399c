import numpy as np
import pytest
from models.checkpoints import SENTENCES, greedy, opened, save_marian, source_ids

from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.models.pruning import can_prune, writable_ids


def test_every_id_of_the_tatoeba_text_is_kept(opus_mt, shared):
    folder, _, model = opus_mt
    column = int(folder.name.endswith("en-zh"))
    files = (shared / "tatoeba").glob("*.tsv")
    texts = [line.split("\t")[column] for file in files for line in file.read_text("utf-8").splitlines()]
    texts += (
        ["X-rays of Quebec's café — 5% @ #1", "筝和椭圆，蜻蜓"]
        if column
        else ["X-rays of Quebec's café — 5%"]
    )
    used = {index for ids in model.target_tokenizer.encode_many(texts) for index in ids}
    kept = set(writable_ids(model))
    assert len(used) > 5000
    assert used <= kept
    assert len(kept) < (0.55 if column else 1) * len(model.target_tokenizer)


@pytest.fixture(scope="module")
def tempted(tmp_path_factory):
    """A model whose output bias makes it write a piece of the source language, and that piece."""
    folder = tmp_path_factory.mktemp("tempted") / "model"
    network = save_marian(folder)
    piece = opened(folder).source_tokenizer.encode("river")[-1]
    network.final_logits_bias[0, piece] = 30
    network.save_pretrained(folder)
    return opened(folder), piece


def test_pruning_can_be_switched_off(tempted):
    model, piece = tempted
    assert (
        greedy(model, SENTENCES, "ctranslate2", prune=False) == greedy(model, SENTENCES) == [[piece] * 12] * 3
    )
    assert piece not in np.concatenate(greedy(model, SENTENCES, "ctranslate2"))


def test_pruning_changes_nothing_for_a_model_that_keeps_to_its_target_language(tmp_path):
    network = save_marian(tmp_path / "model", tie_word_embeddings=True)
    kept = writable_ids(opened(tmp_path / "model"))
    network.final_logits_bias[0, kept] += 30
    network.save_pretrained(tmp_path / "model")
    model = opened(tmp_path / "model")
    requests = [Request(source_ids(model, text), 10) for text in SENTENCES]
    pruned, whole = (
        open_engine(model, precision="float32", prune=prune).decode(requests, Decoding(n_best=3))
        for prune in (True, False)
    )
    for ours, expected in zip(np.ravel(pruned), np.ravel(whole), strict=True):
        assert (ours.tokens, ours.score) == (expected.tokens, pytest.approx(expected.score, abs=1e-4))


def test_a_pruned_piece_can_still_be_forced_and_scored(tempted):
    model, piece = tempted
    source, ordinary = source_ids(model, SENTENCES[0]), model.target_tokenizer.encode("кот")
    fast, reference = (open_engine(model, name, precision="float32") for name in ("ctranslate2", "torch"))
    requests = [Request(source, 8, ordinary), Request(source, 8, [*ordinary, piece]), Request(source, 8)]
    first, second, third = (found[0].tokens for found in fast.decode(requests, Decoding()))
    assert first[: len(ordinary)] == ordinary and piece not in first + third
    assert second == reference.decode(requests[1:2], Decoding())[0][0].tokens
    targets = [[*ordinary, piece], ordinary]
    for ours, expected in zip(
        *(engine.score([source] * 2, targets) for engine in (fast, reference)), strict=True
    ):
        assert ours == pytest.approx(expected, abs=1e-3)


def test_sampling_from_more_pieces_than_are_kept(tempted):
    model, piece = tempted
    options = Decoding(sample=True, top_k=len(model.target_tokenizer) - 1, seed=1)
    ((found,),) = open_engine(model).decode([Request(source_ids(model, SENTENCES[0]), 8)], options)
    assert found.tokens and piece not in found.tokens


def test_a_table_for_the_target_alone_is_left_whole(tmp_path):
    save_marian(tmp_path / "model", separate=True)
    assert not can_prune(opened(tmp_path / "model").settings)
