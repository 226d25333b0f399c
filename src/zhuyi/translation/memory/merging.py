"""A three-way merge: what changes between the model's translations of two sources, done to a person's."""

from rapidfuzz.distance import Levenshtein

from zhuyi.text.edits import Edit
from zhuyi.translation.memory.concordance import word_ranges


def carried_over(before: str, after: str, reviewed: str) -> list[Edit]:
    """Edits for `reviewed`. One is left out where the person has other words than `before` all round it."""
    texts = before, after, reviewed
    ranges = [word_ranges(text) for text in texts]
    old, new, own = ([text[a:b] for a, b in found] for text, found in zip(texts, ranges, strict=True))
    counterparts = {-1: -1, len(old): len(own)}  # of the words of `before`, in `reviewed`
    for step in Levenshtein.opcodes(old, own):
        if step.tag in ("equal", "replace"):
            counterparts |= zip(
                range(step.src_start, step.src_end), range(step.dest_start, step.dest_end), strict=False
            )
    matched = [step for step in Levenshtein.opcodes(old, new) if step.tag == "equal"]
    ends = [(0, 0), *((step.src_end, step.dest_end) for step in matched)]
    starts = [*((step.src_start, step.dest_start) for step in matched), (len(old), len(new))]
    edits = []
    for (first, new_first), (last, new_last) in zip(ends, starts, strict=True):
        if (first, new_first) == (last, new_last) or not {first - 1, last} <= counterparts.keys():
            continue
        words = after[ranges[1][new_first][0] : ranges[1][new_last - 1][1]] if new_first < new_last else ""
        replaced = ranges[2][counterparts[first - 1] + 1 : counterparts[last]]
        at = ranges[2][counterparts[first - 1]][1] if first else 0
        edits.append(Edit(replaced[0][0], replaced[-1][1], words) if replaced else Edit(at, at, words))
    return edits
