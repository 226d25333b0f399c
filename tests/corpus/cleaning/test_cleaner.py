import json
import random
import unicodedata
from itertools import islice

import pytest

from zhuyi.corpus.cleaning.cleaner import clean_pairs
from zhuyi.corpus.pairs import Pair, name_lines
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.text.languages import Language, parse_language

GOOD = [
    ("The dog is sleeping in the garden.", "Der Hund schläft im Garten."),
    ("Where is the station?", "Wo ist der Bahnhof?"),
    ("We have been waiting for two hours.", "Wir warten seit zwei Stunden."),
    ("She bought a new bicycle yesterday.", "Sie hat gestern ein neues Fahrrad gekauft."),
    ("It costs 1,500.50 euros.", "Es kostet 1.500,50 Euro."),
    ("New York", "New York"),
    ("42", "42"),
    ("No.", "Auf keinen Fall."),
]


def clean(pairs, source="en", target="de"):
    numbered = (Pair(*pair[:2], line) for line, pair in enumerate(pairs, 1))
    return clean_pairs(numbered, parse_language(source), parse_language(target))


def findings(cleaned):
    return {finding: lines for finding, lines in cleaned.report.lines.items() if lines}


def invented(count, seed=0):
    """Word-for-word translations between two made-up languages."""
    rng = random.Random(seed)
    words = [["".join(rng.choices("bakutiro", k=rng.randint(2, 7))) for _ in "ab"] for _ in range(200)]
    sentences = [rng.choices(words, k=rng.randint(3, 20)) for _ in range(count)]
    return [tuple(" ".join(side) for side in zip(*sentence, strict=True)) for sentence in sentences]


def test_each_fault_is_found_on_its_line():
    cleaned = clean(
        [
            *GOOD,
            ("Hello.", " "),
            ("Where  is the station? ", "Wo ist der Bahnhof?"),
            ("This was never translated.", "This was never translated."),
            ("I do not know where the children are.", "Je ne sais pas où sont les enfants aujourd'hui."),
            ("I am a student.", "我是一个学生。"),
            ("Yes.", "Das ist eine sehr lange Antwort, die mit der Frage gar nichts zu tun hat."),
            ("Room 12 is free.", "Zimmer 35 ist frei."),
        ]
    )
    assert findings(cleaned) == {
        "empty": [9],
        "duplicate": [10],
        "copied": [11],
        "wrong_language": [12, 13],
        "length_mismatch": [14],
        "numbers_differ": [15],
    }
    assert [pair.line for pair in cleaned.pairs] == [*range(1, 9), 15]
    assert "Removed 2 pairs in the wrong language: lines 12-13." in cleaned.report.summary()
    assert json.loads(json.dumps(cleaned.report.to_json()))["kept"] == 9


@pytest.mark.parametrize("target", ["de", "zh", "qaa"])
def test_toy_tasks_lose_nothing(target):
    rng = random.Random(0)
    digits = sorted({" ".join(rng.choices("0123456789", k=rng.randint(1, 12))) for _ in range(300)})
    for pairs in (
        invented(300),
        [(source, source) for source, _ in invented(300)],
        [(text, text[::-1]) for text in digits],
        [(text, str(sum(map(int, text.split())))) for text in digits],
    ):
        assert len(clean(pairs, target=target).pairs) == len(pairs)


def test_a_language_no_detector_knows():
    texts = [
        "ꆈꌠ\u200dꁱꂷ",
        "é ꀀ",
        unicodedata.normalize("NFD", "é ꀀ"),
        "this is all in the wrong script",
    ]
    cleaned = clean([("a few words", text) for text in texts], target="ii")
    assert findings(cleaned) == {"duplicate": [3]}
    assert cleaned.pairs[0].target == texts[0]


def test_sides_in_the_wrong_order_are_kept_with_a_warning():
    cleaned = clean(GOOD, "de", "en")
    assert len(cleaned.pairs) == len(GOOD)
    assert "does not look like German" in cleaned.report.summary()[0]


@pytest.mark.parametrize(
    ("texts", "asked", "expected", "script"),
    [
        (["学生", "老師", "人"], "zh", ["学生", "老师", "人"], "Hans"),
        (["学生", "老師", "人"], "zh-Hant", ["學生", "老師", "人"], "Hant"),
        (["學生", "老師", "台"], "zh-Hans", ["學生", "老師", "台"], "Hant"),
        (["學生", "裏面", "台"], "zh-Hant", ["學生", "裏面", "台"], "Hant"),
        (["学生", "老师", "著名"], "zh-Hant", ["学生", "老师", "著名"], "Hans"),
    ],
)
def test_only_mixed_chinese_is_converted(texts, asked, expected, script):
    cleaned = clean(zip(["one", "two", "three"], texts, strict=True), target=asked)
    assert [pair.target for pair in cleaned.pairs] == expected
    assert cleaned.scripts == ("", script)


def shift(pairs, start, stop):
    """The target loses the line at `start` and gains one before `stop`."""
    targets = [pair[1] for pair in pairs]
    targets.insert(stop - 1, targets.pop(start))
    return list(zip((pair[0] for pair in pairs), targets, strict=True))


@pytest.mark.parametrize(("start", "stop"), [(100, 130), (50, 400)])
def test_a_run_of_shifted_lines_is_found(start, stop):
    cleaned = clean(shift(invented(400), start, stop), "qaa", "qab")
    assert len(set(cleaned.report.lines["misaligned"]) ^ set(range(start + 1, stop + 1))) <= 6
    assert "1 line further up" in cleaned.report.notes[0]


def test_a_stretch_of_wordy_translations_is_not_a_shift():
    pairs = invented(400)
    pairs[200:260] = [(source, f"{target} {target}") for source, target in pairs[200:260]]
    assert not clean(pairs, "qaa", "qab").report.lines["misaligned"]


def test_sides_in_unrelated_orders_are_pointed_out():
    pairs = [(one[0], other[0]) for one, other in zip(invented(300, 1), invented(300, 2), strict=True)]
    assert any("unrelated" in note for note in clean(pairs, "qaa", "qab").report.notes)


@pytest.mark.parametrize(("data", "target"), [("tatoeba/train.tsv", "zh"), ("multi30k/train", "de")])
def test_real_corpora_lose_almost_nothing_until_they_are_shifted(shared, data, target):
    pairs = list(islice(read_pairs(shared / data, Language("en"), Language(target)), 3000))
    assert len(clean(pairs, target=target).pairs) >= 2994
    found = clean(shift(pairs, 1000, 1200), target=target).report.lines["misaligned"]
    assert len(set(found) ^ set(range(1001, 1201))) <= 20


def test_nothing_to_clean():
    assert clean([]).pairs == clean([("", "")]).pairs == []


def test_lines_are_named_in_runs():
    assert name_lines([3]) == "line 3"
    assert name_lines([1, 2, 3, 7, 9, 10], most=2) == "lines 1-3, 7 and 2 more"
