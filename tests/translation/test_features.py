"""The translator's options, on the toy model, whose right answers are known exactly."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import TOY_MODEL, toy_pairs, toy_translation, write_pairs

import zhuyi
from zhuyi.engines.ctranslate2_engine import CTranslate2Engine
from zhuyi.errors import ZhuyiError
from zhuyi.text.languages import parse_language
from zhuyi.text.markup import Close, Open
from zhuyi.text.numbers import missing_numbers
from zhuyi.translation.batching import Candidate
from zhuyi.translation.checks.findings import check
from zhuyi.translation.terms.glossary import Glossary

SOURCE, TARGET = "red cat sees fish.", "ika kite kati ruba."


@pytest.fixture(scope="module")
def toy():
    return zhuyi.load(TOY_MODEL)


@pytest.fixture
def decoded(monkeypatch):
    """Every request that reaches the engine."""
    requests, decode = [], CTranslate2Engine.decode

    def watched(self, batch, *arguments, **options):
        requests.extend(batch)
        return decode(self, batch, *arguments, **options)

    monkeypatch.setattr(CTranslate2Engine, "decode", watched)
    return requests


def test_repeated_sentences_are_translated_once(toy, decoded):
    lines = [f"{SOURCE}  {SOURCE}\n"] * 500
    assert {result.text for result in toy.translate_lines(lines)} == {f"{TARGET}  {TARGET}\n"}
    assert len(decoded) == 1


def test_lines_are_read_only_as_they_are_needed(toy):
    endless = (f"{SOURCE}\n" for _ in itertools.count())
    assert next(toy.translate_lines(endless)).text == f"{TARGET}\n"


def test_live_lines_are_answered_before_the_next_arrives(toy):
    answered = threading.Event()

    def typist():
        yield SOURCE
        assert answered.wait(60)
        raise ZhuyiError("unreadable")

    results = toy.translate_lines(typist(), live=True)
    assert next(results).text == TARGET
    answered.set()
    with pytest.raises(ZhuyiError, match="unreadable"):
        next(results)


def test_threads_get_their_own_answers(toy):
    sources = [source for source, _ in toy_pairs(40, seed=9)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(toy.translate, sources)) == toy.translate(sources)


def test_alternatives_are_distinct_and_ranked_as_scoring_ranks_them(toy):
    result = toy.translate_detailed(SOURCE, n_best=3)
    texts, scores = [result.text, *result.alternatives], [result.score, *result.alternative_scores]
    assert len(set(texts)) == 3
    assert scores == sorted(scores, reverse=True)
    assert toy.score(SOURCE, TARGET) == pytest.approx(result.score, abs=0.02)
    assert toy.score(SOURCE, result.alternatives[0]) < result.score - 0.1


def test_the_alignment_links_each_word_to_its_source(toy):
    (sentence,) = toy.translate_detailed(f"  {SOURCE}", alignment=True).sentences
    alignment = sentence.alignment
    origins = [sentence.source[slice(*alignment.source[row.argmax()])] for row in alignment.weights]
    assert origins[:4] == ["fish", "sees", "cat", "red"]


def test_tags_follow_their_words(toy):
    segment = (Open(1), "red ", Open(2), "cat", Close(2), Close(1), " sees ", Open(3), "fish", Close(3), ".")
    (result,) = toy.translate_segments([segment])
    assert result.content == (
        *(Open(3), "ika", Close(3), " kite "),
        *(Open(1), Open(2), "kati", Close(2), " ruba", Close(1), "."),
    )


def test_a_label_in_a_document_gains_no_full_stop(toy):
    assert toy.translate_segments([("red cat sees fish",)])[0].content == ("ika kite kati ruba",)


def test_an_overlong_sentence_is_split_at_its_clauses(toy):
    clauses = [source for source, _ in toy_pairs(8, seed=4)]
    result = toy.translate_detailed(", ".join(clause[:-1] for clause in clauses) + ".")
    assert [warning.kind for warning in result.warnings].count("split") == 1
    assert result.text.count(",") >= 2
    assert result.text.count(".") == 1


def test_a_term_takes_the_place_of_its_word(toy):
    result = toy.with_options(glossary={"cat": "Miez"}).translate_detailed(SOURCE)
    assert (result.text, result.warnings) == ("ika kite Miez ruba.", ())


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Open the user account now", [("user account", "Benutzerkonto")]),
        ("Users and ACCOUNTS", [("Users", "Nutzer"), ("ACCOUNTS", "Konto")]),
        ("The accountant's username", []),
        ("Two batteries, the user's boxes", [("batteries", "Akku"), ("user", "Nutzer"), ("boxes", "Kiste")]),
        ("Is his news new?", [("new", "neu")]),
        ("Tell us about the US", [("US", "USA")]),
        ("Try zhuyi", [("zhuyi", "zhuyi")]),
        ("Fast cars", [("Fast", "Schnell")]),
        ("这是電腦桌", [("電腦", "computer")]),
    ],
)
def test_how_terms_match(text, found):
    entries = {"user": "Nutzer", "account": "Konto", "user account": "Benutzerkonto", "battery": "Akku"}
    entries |= {"box": "Kiste", "US": "USA", "Zhuyi": "Zhuyi", "fast": "schnell", "电脑": "computer"}
    entries |= {"Hi": "Servus", "new": "neu"}
    terms = Glossary(entries.items()).find(text, parse_language("en"))
    assert [(text[term.start : term.end], term.translation) for term in terms] == found


def test_the_memory_is_reused_untouched_and_counted(toy, tmp_path, decoded):
    whole = "Old dog. New tree."
    memory = [
        (SOURCE, "older"),
        (whole, "Whole, as it was"),
        ("Old dog.", "a part"),
        (SOURCE, "Newer,  thus!"),
    ]
    translator = toy.with_options(memory=write_pairs(tmp_path / "memory.tsv", memory))
    other = "blue bird likes tree."
    assert translator.translate([f" {whole}", f"{SOURCE} {other}"]) == [
        " Whole, as it was",
        f"Newer,  thus! {toy_translation(other)}",
    ]
    assert (translator.memory_matches, len(decoded)) == (2, 1)


def test_tags_are_placed_in_a_remembered_translation(toy):
    translator = toy.with_options(memory={SOURCE: "ika kite kati sini!"})
    (result,) = translator.translate_segments([("red ", Open(1), "cat", Close(1), " sees fish.")])
    assert result.content == ("ika kite ", Open(1), "kati", Close(1), " sini!")


@pytest.mark.parametrize(
    ("source", "translation", "kinds"),
    [
        ("The leaves fall slowly.", "Die Blätter fallen langsam.", []),
        ("The leaves fall slowly.", "Sie fallen fallen fallen.", ["loop"]),
        ("The leaves fall slowly.", "慢慢地慢慢地慢慢地落。", ["loop"]),
        ("No, no, no, not that.", "Nein, nein, nein, nicht das.", []),
        ("The leaves fall slowly, and we watch them.", "Blätter.", ["short"]),
        ("Hello.", "Hallo und herzlich willkommen bei uns zu Hause.", ["long"]),
        ("The leaves fall slowly.", "The leaves fall slowly.", ["untranslated"]),
        ("New York", "New York", []),
        ("Room 417 is free.", "Zimmer 471 ist frei.", ["number"]),
    ],
)
def test_checks(toy, source, translation, kinds):
    (leg,) = toy.route("")
    lost = missing_numbers(source, translation, (leg.source, leg.target))
    assert [warning.kind for warning in check(leg, source, Candidate(translation, 0), lost)] == kinds


def test_a_term_may_lose_its_digits(toy):
    result = toy.with_options(glossary={"Route 66": "Landweg"}).translate_detailed("red cat sees Route 66.")
    assert (result.text, result.warnings) == ("Landweg kite kati ruba.", ())


def test_the_score_is_a_mean_whatever_the_length_penalty(toy):
    scores = [toy.translate_detailed(SOURCE, length_penalty=alpha).score for alpha in (0, 1, 1.5)]
    assert scores == pytest.approx([scores[1]] * 3, abs=1e-4)


def test_a_colon_an_ellipsis_and_quoted_spans_are_kept(toy):
    assert toy.translate(["red cat sees fish:", "red cat sees fish..."]) == [f"{TARGET[:-1]}:", f"{TARGET}.."]
    assert toy.translate("red '%s' sees fish.") == "ika kite '%s' ruba."


def test_unsplit_lines_keep_their_bullets_and_tabs(toy):
    whole_lines = toy.with_options(split_sentences=False)
    assert whole_lines.translate(f"- {SOURCE}\t{SOURCE}") == f"- {TARGET}\t{TARGET}"


def test_a_word_of_any_length_is_answered(toy):
    assert toy.translate(f"red cat{chr(0x301) * 700}\n{SOURCE}").endswith(f"\n{TARGET}")


def test_a_retry_mends_a_lost_number(toy):
    source = "red cat sees 417."
    assert "417" not in toy.with_options(protect=False).translate(source)
    result = toy.translate_detailed(source)
    assert (result.text, result.warnings) == ("417 kite kati ruba.", ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "beam must be"),
        ({"temperature": 0.5}, "Add --sample"),
        ({"sample": True, "beam": 3}, "no beam"),
        ({"beams": 3}, "Did you mean beam"),
        ({"target": "fr"}, "does not translate to French. It offers qaa to qab"),
        ({"glossary": "absent.tsv"}, "absent.tsv"),
    ],
)
def test_bad_options_are_refused_on_loading(options, message):
    with pytest.raises(ZhuyiError, match=message):
        zhuyi.load(TOY_MODEL, **options)
