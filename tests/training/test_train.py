"""Whole runs on a toy language: learning, stopping, resuming, and what goes wrong."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import time
import unicodedata
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import COMMAND, TINY_OPTIONS, TOY_LANGUAGES, TOY_OPTIONS, run_zhuyi, toy_pairs, write_pairs
from training.running import assert_same_weights, notes, train

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.training import Progress, Validation
from zhuyi.training.optimisation.learner import Learner
from zhuyi.training.results.folder import claimed


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("data") / "toy.tsv", toy_pairs(300))


def after_update(monkeypatch, number, action):
    """Have `action(learner)` happen once, at the end of that update."""
    update, calls = Learner.update, []

    def watched(self, *arguments):
        loss = update(self, *arguments)
        calls.append(loss)
        if len(calls) == number:
            action(self)
        return loss

    monkeypatch.setattr(Learner, "update", watched)


def test_the_real_command_learns_a_toy_language_both_ways(tmp_path):
    pairs = toy_pairs(3050)
    data, test = (
        write_pairs(tmp_path / "语料.tsv", pairs[50:]),
        write_pairs(tmp_path / "test.tsv", pairs[:50]),
    )
    model = tmp_path / "模型"
    options = ["--both-ways", "--steps", 400, "--set", "batch_tokens=300", "--about", "<b>Ours</b>"]
    trained = run_zhuyi("train", data, *TOY_OPTIONS, "-o", model, "--test", test, *options)
    assert trained.returncode == 0, trained.stderr
    assert "tokens/s" in trained.stderr
    assert "\x1b" not in trained.stderr

    metrics = [json.loads(line) for line in (model / "metrics.jsonl").read_text("utf-8").splitlines()]
    scores = [event for event in metrics if event["event"] == "score"]
    assert [(score["target"], score["bleu"] > 90) for score in scores] == [("qab", True), ("qaa", True)]
    assert f"BLEU {scores[0]['bleu']:.1f}" in trained.stdout
    (evaluated,) = zhuyi.evaluate(test, models=model, **TOY_LANGUAGES)
    assert evaluated.bleu == scores[0]["bleu"]

    assert "<polyline" in (model / "report.html").read_text("utf-8")
    card = (model / "README.md").read_text("utf-8")
    assert "--both-ways" in card
    assert "<b>Ours</b>" in card
    assert str(tmp_path) not in card
    with pytest.raises(ZhuyiError, match="Say which with --from and --to"):
        zhuyi.load(model).translate("red cat sees fish.")


@pytest.mark.parametrize(
    ("number", "stop", "settings"),
    [
        (signal.SIGINT, KeyboardInterrupt, {"dropout": 0.1}),
        (signal.SIGTERM, SystemExit, {"optimizer": "adam", "accumulate": 2, "averaging": "checkpoints"}),
    ],
)
def test_an_interrupted_run_resumes_to_identical_weights(data, tmp_path, monkeypatch, number, stop, settings):
    train(data, tmp_path / "whole", steps=20, settings=settings)
    after_update(monkeypatch, 7, lambda _: signal.raise_signal(number))
    with pytest.raises(stop):
        train(data, tmp_path / "parts", steps=20, settings=settings)
    assert zhuyi.load(tmp_path / "parts").translate_detailed("red cat sees fish.").sentences
    result, events = train(data, tmp_path / "parts", resume=True, settings=settings)
    assert "Resuming from step 7" in notes(events)
    assert result.steps == 20
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")


def test_the_seed_matters(data, tmp_path):
    for seed in (1, 2):
        train(data, tmp_path / str(seed), steps=2, seed=seed)
    with pytest.raises(AssertionError):
        assert_same_weights(tmp_path / "1", tmp_path / "2")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_real_command_survives_a_signal(data, tmp_path, number, status):
    model = tmp_path / "model"
    arguments = ["train", data, *TOY_OPTIONS, "-o", model, *TINY_OPTIONS, "--set", "validate_every=1"]
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments), "--steps", "100000"],
        stderr=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs, and so their children, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with process:
        next(line for line in process.stderr if line.startswith("step 3  validation"))  # a save follows
        with pytest.raises(ZhuyiError, match="Another run is training"):
            train(data, model, resume=True)
        process.send_signal(number)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == status
    zhuyi.load(model)
    steps = max(
        json.loads(line)["step"] for line in (model / "metrics.jsonl").read_text("utf-8").splitlines()
    )
    assert train(data, model, resume=True, steps=steps + 3)[0].steps == steps + 3
    assert not list(model.rglob("*.partial"))


def test_a_full_disk_leaves_the_previous_checkpoint(data, tmp_path, monkeypatch):
    def no_room(_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        after_update(patch, 8, lambda _: patch.setattr(os, "fsync", no_room))
        with pytest.raises(ZhuyiError, match="No space left"):
            train(data, tmp_path, steps=20, settings={"validate_every": 5})
    zhuyi.load(tmp_path)
    assert "Resuming from step 5" in notes(train(data, tmp_path, resume=True)[1])


def test_a_finished_run_is_extended_only_by_a_larger_budget(data, tmp_path):
    train(data, tmp_path, steps=5)
    assert train(data, tmp_path, resume=True)[0].steps == 5
    with pytest.raises(ZhuyiError, match="give a larger one"):
        train(data, tmp_path, resume=True, steps=3)
    assert train(data, tmp_path, resume=True, steps=9)[0].steps == 9


def test_a_time_budget_ends_the_run_and_counts_across_resumes(data, tmp_path, monkeypatch):
    """On a clock that only updates move, ten seconds each."""
    now, update = [0.0], Learner.update

    def slow_update(self, *arguments):
        now[0] += 10
        return update(self, *arguments)

    monkeypatch.setattr(Learner, "update", slow_update)
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    result, events = train(data, tmp_path, time="5m")
    assert 270 <= result.seconds <= 300
    rates = [event.learning_rate for event in events if isinstance(event, Progress)]
    assert rates[-1] < max(rates) / 5
    assert 370 <= train(data, tmp_path, resume=True, time="6m40s")[0].seconds == now[0] <= 400


def test_a_learning_rate_of_ten_is_recovered_from(data, tmp_path):
    result, events = train(data, tmp_path, steps=60, settings={"learning_rate": 10})
    assert "learning rate is too high" in notes(events)
    assert result.validation.loss < 5


def test_weights_ruined_by_the_last_step_are_not_saved(data, tmp_path, monkeypatch):
    after_update(monkeypatch, 10, lambda learner: learner.network.embedding.weight.data.fill_(float("nan")))
    _, events = train(data, tmp_path, steps=10, settings={"validate_every": 5})
    assert "Going back to step 5" in notes(events)
    assert all(tensor.isfinite().all() for tensor in load_file(tmp_path / "model.safetensors").values())


def test_resuming_is_not_offered_without_a_checkpoint(data, tmp_path):
    (tmp_path / "tokenizer.spm").touch()
    with pytest.raises(ZhuyiError, match=r"holds tokenizer\.spm\. Replace it with --overwrite"):
        train(data, tmp_path, steps=2)


def test_a_folder_in_use_is_not_trained_over(data, tmp_path):
    train(data, tmp_path, steps=2)
    with pytest.raises(ZhuyiError, match=r"holds a model.*--resume.*--overwrite"):
        train(data, tmp_path, steps=2)
    with claimed(tmp_path, may_replace=True), pytest.raises(ZhuyiError, match="Another run"):
        train(data, tmp_path, steps=2, overwrite=True)
    with pytest.raises(ZhuyiError, match="does not exist"):
        train(tmp_path / "absent.tsv", tmp_path, steps=2, overwrite=True)
    zhuyi.load(tmp_path)
    assert train(data, tmp_path, steps=3, overwrite=True)[0].steps == 3


def test_overwriting_keeps_the_old_model_until_the_new_run_has_finished(data, tmp_path, monkeypatch):
    train(data, tmp_path / "alone", steps=9, seed=2)
    train(data, model := tmp_path / "model", steps=2, settings={"tokens": "words", "share_embeddings": False})
    (model / "notes.txt").write_text("mine")
    before = {file: file.read_bytes() for file in model.rglob("*") if file.is_file()}
    after_update(monkeypatch, 3, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(data, model, steps=9, seed=2, overwrite=True)
    assert {file: file.read_bytes() for file in before} == before
    assert "Resuming from step 3" in notes(train(data, model, resume=True)[1])
    assert_same_weights(model, tmp_path / "alone")
    left = [{file.relative_to(each) for file in each.rglob("*")} for each in (model, tmp_path / "alone")]
    assert left[0] - left[1] == {Path("notes.txt")}


def test_a_model_that_was_only_partly_moved_in_opens_whole(data, tmp_path, monkeypatch):
    def copy_once(new, old):
        monkeypatch.setattr(shutil, "copyfileobj", None)
        old.write(new.read())

    train(data, tmp_path, steps=2)
    with pytest.raises(TypeError):
        monkeypatch.setattr(shutil, "copyfileobj", copy_once)
        train(data, tmp_path, steps=3, overwrite=True, settings={"d_model": 16})
    monkeypatch.undo()
    assert ModelFolder(tmp_path).weights()["embedding.weight"].shape[1] == 16
    assert train(data, tmp_path, resume=True, shape={})[0].steps == 3
    assert ModelFolder(tmp_path).path == tmp_path


@pytest.mark.parametrize(("slow_step", "seconds"), [(1, 8), (20, 14), (20, 3600)])
def test_a_slow_step_or_a_sleep_does_not_end_a_run_early(data, tmp_path, monkeypatch, slow_step, seconds):
    """On a clock that only updates move, half a second each."""
    now, steps, update = [0.0], itertools.count(1), Learner.update

    def timed_update(self, *arguments):
        now[0] += seconds if next(steps) == slow_step else 0.5
        return update(self, *arguments)

    monkeypatch.setattr(Learner, "update", timed_update)
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    result, _ = train(data, tmp_path, time="35s")
    assert 28 <= result.seconds <= 35
    assert result.steps >= 2 * (27 - seconds % 3600)


def test_a_run_that_learned_nothing_says_so(data, tmp_path):
    assert "learned next to nothing in 1 step" in notes(train(data, tmp_path / "short", steps=1)[1])
    assert "next to nothing" not in notes(train(data, tmp_path / "long", steps=150)[1])


def test_a_resume_with_other_data_or_settings_is_refused(data, tmp_path):
    train(data, tmp_path / "model", steps=2)
    with pytest.raises(ZhuyiError, match="The data changed"):
        train(write_pairs(tmp_path / "new.tsv", toy_pairs(301)), tmp_path / "model", resume=True, steps=4)
    with pytest.raises(ZhuyiError, match="--set dropout differs"):
        train(data, tmp_path / "model", resume=True, steps=4, settings={"dropout": 0.5})
    with pytest.raises(ZhuyiError, match="no run to resume"):
        train(data, tmp_path / "nothing", resume=True)
    assert not (tmp_path / "nothing").exists()


def test_twenty_pairs_train_with_a_warning(tmp_path):
    data = write_pairs(tmp_path / "few.tsv", toy_pairs(20))
    _, events = train(data, tmp_path / "model", steps=2, preset="base")
    assert "20 pairs are too few" in notes(events)
    assert ModelFolder(tmp_path / "model").settings.architecture.target_vocab_size < 500


def test_validation_sentences_are_counted_and_kept_out_of_training(data, tmp_path):
    valid = write_pairs(tmp_path / "valid.tsv", [(source.upper(), target) for source, target in toy_pairs(7)])
    _, events = train(data, tmp_path / "model", steps=1, valid=valid)
    assert "Left out 7 training pairs that share a sentence with the validation set" in notes(events)
    assert "293 pairs to train on" in notes(events)


def test_an_unknown_unspaced_language_loses_nothing(tmp_path):
    letters = dict(
        zip(
            "abcdefghijklmnopqrstuvwxyz ",
            [*"ꀀꀁꀂꀃéꀅꀆꀇꀈꀉꀊꀋꀌꀍꀎꀏꀐꀑꀒꀓꀔꀕꀖꀗꀘꀙ", "\u200d"],
            strict=True,
        )
    )
    pairs = [(source, "".join(letters.get(c, "") for c in source)) for source, _ in toy_pairs(200)]
    decomposed = [(source, unicodedata.normalize("NFD", target)) for source, target in pairs[:50]]
    data = write_pairs(tmp_path / "data.tsv", pairs[10:] + decomposed[10:])
    result, events = train(
        data, tmp_path / "model", steps=1, test=write_pairs(tmp_path / "test.tsv", pairs[:10])
    )
    assert "171 pairs to train on, 19 to validate on" in notes(events)
    assert "tok:char" in result.scores[0].signature
    assert "\u200d" in "".join(ModelFolder(result.path).target_tokenizer.pieces)


def test_a_config_file_is_overridden_by_set(data, tmp_path):
    (tmp_path / "run.toml").write_text(
        '\ufeff[model]\r\nnorm = "rms"\r\nd_model = 8\r\nbeam = 2\r\n', "utf-8"
    )
    train(data, tmp_path / "model", steps=1, config=tmp_path / "run.toml", settings={"gated": "true"})
    settings = ModelFolder(tmp_path / "model").settings
    config = settings.architecture
    assert (config.norm, config.d_model, config.gated, settings.decoding.beam) == ("rms", 32, True, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"d_modle": 8}}, "Did you mean d_model"),
        ({"settings": {"heads": 5}}, "heads must be a divisor"),
        ({"settings": {"dropout": "lots"}}, "dropout"),
        ({"settings": {"norm": "weight"}}, "norm"),
        ({"settings": {"vocab_size": 50}}, "too small"),
        ({"settings": {"max_length": 1}}, "max_length"),
        ({"preset": "huge"}, "no preset"),
        ({"source": "not a language"}, "is not a language"),
    ],
)
def test_bad_options_are_refused_and_leave_nothing(data, tmp_path, options, message):
    with pytest.raises(ZhuyiError, match=message):
        train(data, tmp_path / "model", steps=1, **options)
    assert not (tmp_path / "model").exists()


@pytest.mark.skipif(
    not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU"
)
def test_a_gpu_learns_the_toy_language(tmp_path):
    data = write_pairs(tmp_path / "toy.tsv", toy_pairs(3000))
    result, events = train(data, tmp_path / "model", steps=800, device="auto")
    assert "on cpu" not in notes(events)
    assert [event for event in events if isinstance(event, Validation)][-1].bleu > 80
    translator = zhuyi.load(result, engine="torch")
    assert translator.translate("red cat sees fish.") == "ika kite kati ruba."
