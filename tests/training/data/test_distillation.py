"""Distillation, with the toy model as the teacher."""

import time

import pytest
from support import TOY_MODEL, TOY_OPTIONS, run_zhuyi, toy_pairs, write_pairs
from training.running import notes, train

from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.training.budget import Budget
from zhuyi.training.data import distillation as teacher
from zhuyi.training.planning.rules import choose_preset


def write_text(path, pairs):
    path.write_text("".join(f"{source}\r\n\r\n" for source, _ in pairs), "utf-8-sig", newline="")
    return path


def test_a_student_learns_from_the_teachers_translations_alone(tmp_path):
    pairs = [pair for pair in toy_pairs(4000) if len(pair[0].split()) <= 4]
    text, test = write_text(tmp_path / "text.qaa", pairs[30:]), write_pairs(tmp_path / "test.tsv", pairs[:30])
    (tmp_path / "text.qab").write_text("Not a translation, and not to be read.\n")
    settings = ["--set", "batch_tokens=200", "--set", "learning_rate=0.02", "--set", "warmup_steps=10"]
    options = ["--teacher", TOY_MODEL, "-o", tmp_path / "student", "--steps", 200, "--test", test, *settings]
    result = run_zhuyi("train", text, *TOY_OPTIONS, *options, "--threads", 1)
    lines = [line.replace(",", "").split() for line in result.stdout.splitlines()]
    assert [(line[0], float(line[6]) > 80, line[-1]) for line in lines] == [
        ("student", True, "sentences/s"),
        ("teacher", True, "sentences/s"),
    ], result
    architecture = ModelFolder(tmp_path / "student").settings.architecture
    assert architecture.encoder_layers > architecture.decoder_layers == 2


def test_the_teacher_goes_on_where_it_stopped_and_its_time_is_not_counted(tmp_path, monkeypatch):
    text, translate, asked, ahead = (
        write_text(tmp_path / "text.txt", toy_pairs(90, seed=4)),
        teacher._translate,
        [],
        [0],
    )
    clock = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + ahead[0])

    def slow_and_interrupted(model, lines):
        for translation in translate(model, lines):
            asked.append(translation)
            ahead[0] += 3600
            yield translation
            if len(asked) == 40:
                raise KeyboardInterrupt

    monkeypatch.setattr(teacher, "_translate", slow_and_interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(text, tmp_path / "student", teacher=TOY_MODEL, steps=2)
    result, events = train(text, tmp_path / "student", teacher=TOY_MODEL, steps=2, resume=True)
    assert "going on after the first 40" in notes(events)
    assert (len(asked), result.seconds < 3600) == (90, True)
    assert [score.role for score in result.scores] == ["student", "teacher"]
    assert "Reusing" in notes(train(text, tmp_path / "student", teacher=TOY_MODEL, steps=3, resume=True)[1])
    assert len(asked) == 90


def test_of_pairs_only_the_sources_are_used(tmp_path):
    data = write_pairs(tmp_path / "pairs.tsv", [(source, "ω ω ω.") for source, _ in toy_pairs(50)])
    _, events = train(data, tmp_path / "student", teacher=TOY_MODEL, steps=1)
    assert "Only their sources are used" in notes(events)
    assert not ModelFolder(tmp_path / "student").target_tokenizer.knows("ω")


def test_a_teacher_needs_text_and_the_languages(tmp_path):
    (tmp_path / "empty.txt").write_text("\n")
    with pytest.raises(ZhuyiError, match="holds no text"):
        train(tmp_path / "empty.txt", tmp_path / "student", teacher=TOY_MODEL)
    with pytest.raises(ZhuyiError, match="does not translate"):
        train(tmp_path / "empty.txt", tmp_path / "student", teacher=TOY_MODEL, target="de")


@pytest.mark.parametrize(
    ("settings", "positions"),
    [
        ({}, "rotary"),
        ({"positions": "learned"}, "learned"),
        ({"position_mode": "concat"}, "sinusoidal"),
        ({"d_k": 7}, "sinusoidal"),
        ({"kind": "attention_only"}, "sinusoidal"),
        ({"kind": "rnn"}, "none"),
    ],
    ids=str,
)
def test_a_students_rotary_positions_give_way_to_the_users_settings(settings, positions):
    plan = choose_preset(None, settings, Budget(steps=100), 1, 1e5, 80, student=True)
    assert plan.architecture.positions == positions
