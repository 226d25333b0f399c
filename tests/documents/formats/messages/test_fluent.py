import re

import pytest
from documents.app_support import awkward_texts, numbered
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, warnings_of
from fluent.runtime import FluentBundle, FluentResource

from zhuyi.documents.segments.draft import NoDocument

SAMPLE = """### A remark
-brand-name = Notes
-account = «account»
    .gender = neuter

# $name is the user's
hello = «Hello», { $name }! «See» { -brand-name }{" "}
button =
    .label = «Open» <a href="{ $url }">«it»</a>
    .accesskey = o
long =
      «First line».
    «Second» { NUMBER($n, minimumFractionDigits: 2) }.

    «Third».
mail =
    «You have» { $n ->
        [0] «no mail»
        [one] «a letter»
       *[other]
            { $n } «letters».
            «Read them».
    } «today»
os = { PLATFORM() ->
    [macos] «Settings»
   *[other] «Options»
}
"""
SOURCE = re.sub("[«»]", "", SAMPLE)


def formatted(text, key, language="de", **arguments):
    bundle, resource = FluentBundle([language], use_isolating=False), FluentResource(text)
    assert "Junk" not in {type(entry).__name__ for entry in resource.body}
    bundle.add_resource(resource)
    result, errors = bundle.format_pattern(bundle.get_message(key).value, arguments)
    assert not errors
    return result


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_changes(newline):
    source = SOURCE.replace("\n", newline)
    expected = re.sub("«(.*?)»", lambda words: words[1].upper(), SAMPLE).replace("\n", newline)
    assert translate(upper(), source, "a.ftl") == expected
    assert "You have ⟦{$n}⟧ today" in segments_of(source, "a.ftl")
    assert warnings_of(upper(), source, "a.ftl") == [("untranslated", 2)]
    assert "Ann" in formatted(translate(Shuffler(), source, "a.ftl"), "hello", name="Ann")


@pytest.mark.parametrize(
    ("target", "labels"), [("zh", ["0", "other"]), ("ru", ["0", "one", "few", "many", "other"])]
)
def test_plurals_are_the_targets(target, labels):
    output = translate(upper(target=target), SOURCE, "a.ftl")
    assert re.findall(r"\[(\w+)\]", output) == [*labels, "macos", "other"]
    assert formatted(output, "mail", target, n=21) == "YOU HAVE 21 LETTERS.\nREAD THEM. TODAY"
    assert translate(Rewriter(target=target), SOURCE, "a.ftl") == SOURCE


@pytest.mark.parametrize("shape", [" {0}", "\n  {0}", " {0}\n  {0}"])
def test_the_models_text_stays_text(shape):
    words = numbered(awkward_texts(25))
    source = "".join(f"m{n} ={shape.format(text)}\n" for n, text in enumerate(words))
    output = translate(Rewriter(words.get), source, "a.ftl")
    for n, text in enumerate(words.values()):
        assert formatted(output, f"m{n}") == "\n".join([text] * shape.count("{0}"))


def test_a_fault_is_left_with_a_warning_and_freemarker_is_refused():
    assert warnings_of(upper(), "a = b\nc = {\n", "a.ftl") == [("malformed", 2)]
    for text in ("<p>Hello ${user}</p>", "<#assign\nname = 'a'>\n"):
        with pytest.raises(NoDocument, match="FreeMarker"):
            translate(upper(), text, "a.ftl")
