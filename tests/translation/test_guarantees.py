"""What must hold whatever the model writes. Networks with random weights write the worst."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import TOY_MODEL, random_model

import zhuyi
from zhuyi.text.markup import Atom, Close, Open
from zhuyi.training.data.vocabulary import PLACEHOLDERS

quick = settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))

SPANS = ["https://a.org/x_y", "bo@b.org", "{{name}}", "%1$d", "`a b`", "4400077701", "🎉", "INV-77", "\ue003"]
SPANS += [r"\(x\)", "[@lee]", "<i>", "</i>", "[b]", "[/b]", "§c", "§r", "*|A|*"]
WORDS = ["red", "cat", "Dog.", "sees,", "fish?", "Z1", "我", "。", "“old”"]


@pytest.fixture(scope="module", params=["trained", "random", "random with placeholders"])
def translator(request, tmp_path_factory):
    if request.param == "trained":
        return zhuyi.load(TOY_MODEL, beam=2)
    placeholders = PLACEHOLDERS if "placeholders" in request.param else ()
    folder = tmp_path_factory.mktemp("random")
    return zhuyi.load(
        random_model(folder, tie_output=False, settings={"placeholders": placeholders}).path, beam=2
    )


@quick
@given(
    st.lists(
        st.text(max_size=30)
        | st.sampled_from(["\n", "\r\n", "\u2028", " ", "\ud800", "ﬁ", *SPANS[9:], *WORDS])
    ).map("".join)
)
def test_any_text_keeps_its_lines_and_gains_no_junk(translator, text):
    result = translator.translate_detailed(text, alignment=True)
    before, after = text.split("\n"), result.text.split("\n")
    assert len(after) == len(before)
    for source, line in zip(before, after, strict=True):
        assert line.endswith("\r") == source.endswith("\r")
        assert line.startswith(source[: len(source) - len(source.lstrip())])
    assert not {c for c in result.text if c < " " or c in "\ufffd\x85\u2028"} - set(text)
    for sentence in result.sentences:
        assert text[slice(*sentence.source_span)] == sentence.source
        assert result.text[slice(*sentence.span)] == sentence.text


@quick
@given(st.lists(st.sampled_from(SPANS + WORDS), max_size=25))
def test_protected_spans_come_out_exactly_once(translator, parts):
    result = translator.translate_detailed(" ".join(parts), n_best=2)
    for text in (result.text, *result.alternatives):
        assert [text.count(span) for span in SPANS] == [parts.count(span) for span in SPANS]


@quick
@given(st.lists(st.sampled_from(WORDS + SPANS[:2]), max_size=12))
def test_glossary_terms_always_appear(translator, parts):
    text = translator.with_options(glossary={"cat": "Miezekatze", "fish": "鱼儿"}).translate(" ".join(parts))
    assert text.count("Miezekatze") >= parts.count("cat")
    assert text.count("鱼儿") >= parts.count("fish?")


def trees():
    leaves = st.sampled_from([*WORDS, " ", " ", "\n", "", SPANS[0], Atom(0, "code"), Atom(0)])
    return st.lists(st.recursive(leaves, lambda inner: st.lists(inner, max_size=4), max_leaves=8), max_size=6)


def flattened(tree, keys):
    for node in tree:
        if isinstance(node, list):
            key = next(keys)
            yield from (Open(key), *flattened(node, keys), Close(key))
        else:
            yield Atom(next(keys), node.text) if isinstance(node, Atom) else node + " " * node.isalnum()


def ancestry(segment):
    """Each mark with the pairs that it lies in; fails where they are not nested."""
    open_keys, found = [], []
    for part in segment:
        if isinstance(part, Close):
            assert open_keys.pop() == part.key
        elif not isinstance(part, str):
            found.append((part.key, part, tuple(open_keys)))
            open_keys += [part.key] * isinstance(part, Open)
    assert not open_keys
    return sorted(found, key=lambda entry: entry[0])


@settings(quick, max_examples=80)
@given(trees())
def test_tags_stay_nested_as_they_were(translator, tree):
    segment = tuple(flattened(tree, iter(range(1000))))
    (result,) = translator.translate_segments([segment])
    assert ancestry(result.content) == ancestry(segment)
    assert not any(ord(c) >= 0xF0000 for part in result.content if isinstance(part, str) for c in part)


def test_a_model_that_goes_wrong_is_reported(tmp_path):
    looping = zhuyi.load(random_model(tmp_path).path, protect=False)  # tied and random, it repeats one token
    kinds = {warning.kind for warning in looping.translate_detailed("The cat is 417.").warnings}
    assert {"length_limit", "number"} <= kinds
