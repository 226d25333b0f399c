"""On two made-up languages that share no word, so that all must be learnt from the texts."""

import random
import textwrap

import pytest

from zhuyi.documents.aligning import align


def invented(count, seed):
    chance, spelling = random.Random(seed), random.Random(0)
    words = [
        ["".join(spelling.choices(letters, k=spelling.randint(3, 8))) for letters in ("abdeghik", "mnoprstu")]
        for _ in range(300)
    ]
    weights = [1 / (rank + 5) for rank in range(len(words))]
    sentences = (chance.choices(words, weights, k=chance.randint(4, 22)) for _ in range(count))
    return [
        tuple(" ".join(side).capitalize() + "." for side in zip(*each, strict=True)) for each in sentences
    ]


@pytest.fixture
def aligned(tmp_path):
    def run(ours, theirs, source="qaa", target="qab"):
        for name, lines in (("a.txt", ours), ("b.txt", theirs)):
            (tmp_path / name).write_text("\n".join(lines), "utf-8")
        result = align(tmp_path / "a.txt", tmp_path / "b.txt", source=source, target=target)
        return [unit.pair[:2] for unit in result.units], result

    return run


@pytest.mark.parametrize("seed", range(2))
def test_dropped_and_merged_sentences_are_found(aligned, seed):
    chance, rest = random.Random(seed), iter(invented(400, seed))
    sides, expected = ([], []), []
    for pair in rest:
        side, luck, parts = chance.randrange(2), chance.random(), [[pair[0]], [pair[1]]]
        if luck < 0.05:
            parts[side] = []
        elif luck < 0.1 and (following := next(rest, None)):
            parts[side] = [f"{pair[side][:-1]}, {following[side].lower()}"]
            parts[1 - side].append(following[1 - side])
        for lines, part in zip(sides, parts, strict=True):
            lines += part
        expected += [tuple(map(" ".join, parts))] * all(parts)
    found, result = aligned(*sides)
    assert len(set(found) & set(expected)) >= 0.98 * max(len(expected), len(found))
    assert not result.warnings
    for side, name in enumerate(("a.txt", "b.txt")):  # each sentence is in a pair or in the report, once
        left = [each.text for each in result.unpaired if each.file.name == name]
        assert sorted(" ".join([*left, *(pair[side] for pair in found)]).split()) == sorted(
            " ".join(sides[side]).split()
        )


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("missing", [range(300), range(250, 550), range(500, 800)])
def test_a_missing_chapter_is_passed_over(aligned, side, missing):
    pairs = invented(800, 3)
    sides = [[pair[0] for pair in pairs], [pair[1] for pair in pairs]]
    del sides[side][missing.start : missing.stop]
    expected = {pair for at, pair in enumerate(pairs) if at not in missing}
    assert len(expected ^ set(aligned(*sides)[0])) <= 6


def test_unrelated_texts_get_a_warning(aligned):
    _, result = aligned([pair[0] for pair in invented(200, 1)], [pair[1] for pair in invented(200, 2)])
    assert len(result.warnings) == 1


def test_lines_that_were_wrapped_are_joined(aligned):
    pairs = invented(60, 4)
    paragraphs = [" ".join(pair[0] for pair in pairs[start : start + 5]) for start in range(0, 60, 5)]
    found, _ = aligned([textwrap.fill(each, 72) + "\n" for each in paragraphs], [pair[1] for pair in pairs])
    assert found == pairs


@pytest.mark.parametrize("target", ["zh", "zh-Hant"])
def test_the_lexicon_decides_where_lengths_cannot(aligned, target):
    english = ["The dog is eating meat.", "The teacher has a book.", "My mother likes coffee."]
    chinese = {"zh": ["狗正在吃肉。", "老师有一本书。", "我妈妈喜欢咖啡。"]}.get(
        target, ["狗正在吃肉。", "老師有一本書。", "我媽媽喜歡咖啡。"]
    )
    for dropped in range(3):
        found, result = aligned(english, chinese[:dropped] + chinese[dropped + 1 :], "en", target)
        assert found == [(english[at], chinese[at]) for at in range(3) if at != dropped]
        assert [(each.line, each.text) for each in result.unpaired] == [(dropped + 1, english[dropped])]
