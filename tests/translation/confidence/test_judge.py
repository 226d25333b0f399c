"""With the built-in model's lexicon, on translations that people wrote."""

import json
import random
import shutil
import statistics

import pytest
from support import TOY_MODEL, run_zhuyi

import zhuyi
from zhuyi.errors import ZhuyiError
from zhuyi.evaluation.damage import without_a_clause
from zhuyi.translation.batching import Candidate, Question
from zhuyi.translation.one_way import OneWayModel

ENGLISH = "The government raised taxes last year, but the children still play football in the park."
FIRST, SECOND = "政府去年提高了税收，", "但孩子们仍然在公园里踢足球。"
USUAL_SCORE = -0.6


def judge(source="en", target="zh"):
    return zhuyi.load("builtin", source=source, target=target).route("")[0].judge


def kinds(verdict):
    return {warning.kind: warning.message for warning in verdict.warnings}


@pytest.mark.parametrize("text", [FIRST + SECOND, "政府去年提高了稅收，但孩子們仍然在公園裡踢足球。"])
def test_a_whole_translation_passes_in_either_script(text):
    assert not judge().verdict(ENGLISH, text, USUAL_SCORE).warnings
    assert not judge("zh", "en").verdict(text, ENGLISH, USUAL_SCORE).warnings


@pytest.mark.parametrize(
    ("kept", "lost", "there"), [(FIRST, "football", "taxes"), (SECOND, "taxes", "football")]
)
def test_an_omission_names_the_words_that_are_missing(kept, lost, there):
    message = kinds(judge().verdict(ENGLISH, kept, USUAL_SCORE))["omitted"]
    assert lost in message
    assert there not in message


def test_a_lost_clause_shows_however_long_the_rest_is():
    more = "The doctor told me to drink water every morning, " * 3, "医生告诉我每天早上要喝水，" * 3
    short, long = (
        judge().verdict(english + ENGLISH, chinese + SECOND, USUAL_SCORE).signs
        for english, chinese in (("", ""), more)
    )
    assert long.lacking < short.lacking / 2
    assert long.clause > 0.9 * short.clause > 0.5


def test_a_fluent_translation_of_something_else_is_flagged():
    verdict = judge().verdict(
        ENGLISH, "医生告诉我每天早上要喝一杯水，晚饭以后还要散步半个小时。", USUAL_SCORE
    )
    assert "doubtful" in kinds(verdict)


def test_words_left_untranslated_lower_the_confidence():
    mixed = "政府去年提高了 taxes，但 children 仍然在公园里踢 football。"
    whole, spoiled = (judge().verdict(ENGLISH, each, USUAL_SCORE) for each in (FIRST + SECOND, mixed))
    assert whole.signs.copied == 0 < spoiled.signs.copied
    assert spoiled.confidence < whole.confidence


def test_most_cut_references_are_flagged_and_few_whole_ones(shared):
    lines = (shared / "news" / "valid.tsv").read_text("utf-8").splitlines()
    pairs, dice, verdict = [line.split("\t") for line in lines], random.Random(0), judge().verdict
    cut = [(source, shorter) for source, text in pairs if (shorter := without_a_clause(text, dice))]
    shares = [statistics.fmean(verdict(*pair, USUAL_SCORE).omits for pair in each) for each in (pairs, cut)]
    assert shares[0] < 0.15
    assert shares[1] > 0.7


@pytest.fixture
def forgetful(monkeypatch):
    """A model that drops the second clause of the whole sentence, but can translate each half."""

    def answer(self, questions, **options):
        def text(question):
            return FIRST[:-1] + "。" if "taxes" in question.text else SECOND

        assert all(isinstance(question, Question) for question in questions)
        return [[Candidate(text(question), USUAL_SCORE)] for question in questions]

    monkeypatch.setattr(OneWayModel, "answer", answer)
    return zhuyi.load("builtin", source="en", target="zh")


def test_a_clause_that_was_left_out_is_mended(forgetful):
    mended, unmended = (forgetful.with_options(protect=p).translate_detailed(ENGLISH) for p in (True, False))
    assert (mended.text, mended.warnings) == (FIRST + SECOND, ())
    assert "omitted" in [warning.kind for warning in unmended.warnings]
    assert mended.confidence > unmended.confidence


def test_what_no_model_wrote_is_certain():
    translator = zhuyi.load("builtin", source="en", target="zh", memory={"Zzyzx.": "无关的话。"})
    result = translator.translate_detailed("Zzyzx. I am a student.")
    assert result.sentences[0].confidence == translator.translate_detailed("42").confidence == 1
    assert 0.5 < result.confidence == result.sentences[1].confidence < 1


@pytest.mark.parametrize("name", ["lexicon.tsv", "confidence.json"])
def test_a_damaged_file_is_named(tmp_path, name):
    folder = shutil.copytree(TOY_MODEL, tmp_path / "model")
    (folder / name).write_text("?")
    with pytest.raises(ZhuyiError, match=f"{name} is damaged"):
        zhuyi.load(folder).translate("red cat sees fish.")


def test_strict_fails_on_doubts_only_when_asked(tmp_path):
    folder = shutil.copytree(TOY_MODEL, tmp_path / "model")
    doubting = {"confidence": {"constant": 0}, "least_confidence": 0.9, "omission": {}}
    direction = zhuyi.load(folder).route("")[0].name_of_direction
    (folder / "confidence.json").write_text(json.dumps({"directions": {direction: doubting}}))
    lenient, strict = (
        run_zhuyi("translate", "-m", folder, "--json", option, "red cat sees fish.")
        for option in ("--strict", "--strict-doubts")
    )
    record = json.loads(lenient.stdout)
    assert (record["confidence"], record["warnings"][0]["kind"]) == (0.5, "doubtful")
    assert (lenient.returncode, strict.returncode) == (0, 1)
