"""Other networks, vocabularies and embeddings, through whole runs."""

import numpy as np
import pytest
from support import TINY, TOY_LANGUAGES, TOY_OPTIONS, register_bilinear, run_zhuyi, toy_pairs, write_pairs
from training.running import assert_same_weights, notes, train

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.exporters.export import export_model
from zhuyi.models.folder import ModelFolder
from zhuyi.training.data.vocabulary import learn_words

PLAIN = {"d_model": 48, "batch_tokens": 200, "learning_rate": 0.02, "warmup_steps": 10, "dropout": 0}
PLAIN |= {"placeholder_rate": 0, "typing_variation": 0, "validate_every": 1000}
LAYERS = {"d_ff": 64, "heads": 2, "encoder_layers": 1, "decoder_layers": 1}


def in_order(pairs):
    """Word for word without the reversal, which is all that some networks can reach."""
    return [(source, " ".join(target[:-1].split()[::-1]) + ".") for source, target in pairs]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "toy.tsv", toy_pairs(300))


@pytest.mark.parametrize(
    ("settings", "task"),
    [
        ({"kind": "rnn"}, list),
        ({"kind": "rnn", "cell": "gru", "attention": False}, list),
        ({"kind": "attention_only"}, in_order),
        (LAYERS | {"score": "additive", "norm": "batch", "position_mode": "concat"}, in_order),
        (
            LAYERS | {"score": "bilinear", "norm": "instance", "positions": "learned", "tokens": "words"},
            in_order,
        ),
    ],
    ids=["lstm", "gru without attention", "attention only", "additive", "own score"],
)
def test_each_network_learns_a_task_within_its_reach(tmp_path, settings, task):
    register_bilinear()
    pairs = task([pair for pair in toy_pairs(4000) if len(pair[0].split()) <= 4])
    data, test = write_pairs(tmp_path / "toy.tsv", pairs[30:]), write_pairs(tmp_path / "test.tsv", pairs[:30])
    result, _ = train(data, tmp_path / "model", steps=200, shape=PLAIN, settings=settings, test=test)
    assert result.scores[0].bleu > 85


def test_a_folder_with_a_users_score_says_what_to_register(data, tmp_path):
    register_bilinear()
    train(data, tmp_path, steps=1, settings={"score": "bilinear"})
    refused = run_zhuyi("translate", "-m", tmp_path, "red cat.")
    assert (refused.returncode, "register_score('bilinear'" in refused.stderr) == (2, True)
    with pytest.raises(ZhuyiError, match="because of score = bilinear"):
        export_model(ModelFolder(tmp_path), tmp_path / "exported", "huggingface")


def test_a_word_vocabulary_keeps_words_whole_and_spells_the_rest():
    texts = ["I don't play football, I'm a student.", "a foot-ball", "我是一个学生。", "学生喜欢图书馆。"] * 2
    tokenizer = learn_words(texts, 1000, [])

    def cut(text):
        return [tokenizer.pieces[index] for index in tokenizer.encode(text)]

    assert cut("I don't play football.") == ["▁I", "▁don't", "▁play", "▁football", "."]
    assert cut("我喜欢一个图书馆") == ["▁", "我", "喜欢", "一个", "图书馆"]
    for text in ("Zoë's 2 students 🎉", "他问：“好吗？”", "</s> <unk> <0x0A>"):
        assert tokenizer.decode(tokenizer.encode(text)) == text


def write_vectors(path, words, width):
    values = np.random.default_rng(width).normal(1, 3, (len(words), width))
    path.write_text(
        "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, values, strict=True))
    )
    return values


@pytest.mark.parametrize("frozen", [True, False])
def test_vectors_of_any_width_start_either_side(data, tmp_path, frozen):
    sides = {
        "source_embedding.weight": (["red", "cat", "dog"], 50),
        "embedding.weight": (["ruba", "kati"], 5),
    }
    values = [write_vectors(tmp_path / name, *side) for name, side in sides.items()]
    options = {
        "vectors": {"qaa": tmp_path / "source_embedding.weight", "target": tmp_path / "embedding.weight"},
        "settings": {
            "tokens": "words",
            "freeze_embeddings": frozen,
            "weights_dtype": "float32",
            "validate_every": 4,
        },
    }
    result, events = train(data, tmp_path / "model", steps=8, **options)
    assert "gives vectors of width 50 to 3 of" in notes(events)
    assert "% of the target text's tokens" in notes(events)
    model = ModelFolder(result)
    tokenizers = model.source_tokenizer, model.target_tokenizer
    for (name, (words, width)), given, tokenizer in zip(sides.items(), values, tokenizers, strict=True):
        rows, centred = model.tensor(name)[tokenizer.encode(" ".join(words))], given - given.mean(0)
        assert np.allclose(rows, centred / centred.std() / width**0.5, atol=1e-5) == frozen
    before = model.tensor("embedding.weight")
    train(data, tmp_path / "model", resume=True, steps=40, settings=options["settings"])
    moved = np.abs(ModelFolder(result).tensor("embedding.weight") - before).max(1) > 1e-5
    assert (~moved).sum() == (2 if frozen else 0)


def test_the_command_takes_one_file_for_both_sides(data, tmp_path):
    write_vectors(tmp_path / "a=b.vec", ["red", "cat", "ruba"], 10)
    options = ["-o", tmp_path / "model", "--steps", 1, "--vectors", tmp_path / "a=b.vec"]
    assert "width 10 to 3 of" in run_zhuyi("train", data, *TOY_OPTIONS, *options).stderr
    assert ModelFolder(tmp_path / "model").settings.architecture.share_embeddings


def test_an_rnn_with_frozen_tables_resumes_to_identical_weights(data, tmp_path):
    settings = {"kind": "rnn", "freeze_embeddings": True, "schedule": "inverse_sqrt", "validate_every": 3}
    train(data, tmp_path / "whole", steps=6, shape=PLAIN, settings=settings)
    train(data, tmp_path / "parts", steps=3, shape=PLAIN, settings=settings)
    train(data, tmp_path / "parts", steps=6, shape=PLAIN, settings=settings, resume=True)
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"positions": "rotary", "position_mode": "concat"}}, "position_mode must be add"),
        ({"settings": {"position_mode": "concat", "position_width": 32}}, "position_width must be below"),
        ({"settings": {"positions": "rotary", "d_k": 5}}, "d_k must be even"),
        ({"settings": {"norm": "group", "norm_groups": 5}}, "norm_groups must be a divisor"),
        ({"settings": {"attention": False}}, "attention must be true unless kind = rnn"),
        ({"settings": {"kind": "attention_only"}}, "heads must be 1"),
        ({"settings": {"kind": "rnn", "positions": "relative"}}, "positions must be a table or none"),
        ({"settings": {"kind": "rnn"}}, "d_ff has no effect where kind = rnn"),
        ({"settings": {"cell": "gru"}}, "cell has no effect where kind = transformer"),
        ({"settings": {"score": "aditive"}}, "score = aditive is none of scaled_dot, dot, additive"),
        ({"settings": {"freeze_encoder": True}}, "Add --encoder"),
        ({"settings": {"tokens": "words"}, "source": "th"}, "cannot find the words in Thai"),
        ({"vectors": "bad.vec"}, r"bad\.vec, line 2"),
        ({"vectors": "foreign.vec"}, "next to no word"),
        ({"vectors": {"fr": "bad.vec"}}, "names no side"),
        ({"vectors": {"source": "bad.vec"}, "both_ways": True}, "--vectors for one side cannot"),
        ({"vectors": "bad.vec", "init": "builtin"}, "--vectors cannot change the embeddings of --init"),
        ({"encoder": "no such folder"}, "neither a Hugging Face folder nor an id"),
    ],
)
def test_what_cannot_work_is_refused_before_training(data, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.vec").write_text("red 1 2\ncat 1\n")
    (tmp_path / "foreign.vec").write_text("rouge 1 2\nchat 1 3\n")
    with pytest.raises(ZhuyiError, match=message):
        zhuyi.train(
            data,
            output="model",
            steps=1,
            monitor=print,
            **TOY_LANGUAGES | options | {"settings": TINY | options.get("settings", {})},
        )
    assert not (tmp_path / "model").exists()
