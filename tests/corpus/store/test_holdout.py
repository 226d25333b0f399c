from itertools import compress

from zhuyi.corpus.pairs import Pair
from zhuyi.corpus.store.holdout import choose_held_out, identities, overlapping


def test_held_out_pairs_share_no_sentence_with_training():
    pairs = [Pair(f"Source {n // 2}{'.!'[n % 2]}", f"Target {n}", n) for n in range(100)]
    validation = [pairs[place] for place in choose_held_out(identities(pairs), 10, among=100)]
    training = list(compress(pairs, ~overlapping(identities(pairs), validation)))
    assert len(validation) == 10
    assert len(training) >= 80
    assert not {pair.source[:-1] for pair in training} & {pair.source[:-1] for pair in validation}


def test_overlap_ignores_case_punctuation_and_script():
    pairs = [Pair("i am a student", "甲", 1), Pair("Other.", "我是学生", 2), Pair("Kept.", "乙", 3)]
    assert overlapping(identities(pairs), [Pair("I am a student.", "我是學生。", 1)]).tolist() == [
        True,
        True,
        False,
    ]
