import json
import plistlib
import re

import pytest
from documents.app_support import awkward_texts, numbered
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, warnings_of

from zhuyi.documents import translate_bytes
from zhuyi.errors import ZhuyiError

STRINGS = r"""/* A "title" = "x"; */
"title" = "«Say» \"«hi»\"\n«now»"; // Do not translate.
plain_key="%1$@ «has» %2$lld%% «of» %#@books@";

/* Do not translate. */
"name" = "Notes";
/* Do not translate the word Notes. */
"url" /* c */ = "«Open» ^[%lld «file»](inflect: true)";
"""


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_only_the_values_of_a_strings_file_change(encoding, newline):
    marked = STRINGS.replace("\n", newline)
    source = re.sub("[«»]", "", marked)
    output, result = translate_bytes(upper(), source.encode(encoding), "a.strings")
    assert output == re.sub("«(.*?)»", lambda words: words[1].upper(), marked).encode(encoding)
    assert [(warning.kind, warning.line) for warning in result.warnings] == [("untranslated", 6)]
    assert segments_of(source, "a.strings")[:2] == ['Say "hi"', "now"]


def test_escapes_and_keys_without_values():
    assert segments_of(r'a = "caf\U00e9 \UD83D\UDE00 \101\\101";', "a.strings") == ["café 😀 A\\101"]
    assert translate(upper(), '"Open";', "a.strings") == '"Open" = "OPEN";'
    with pytest.raises(ZhuyiError, match=r"a\.strings, line 2: .*semicolon"):
        translate(upper(), '"a" = "b";\n"c" = "d"\n"e" = "f";', "a.strings")


def test_the_models_text_stays_text():
    words = numbered(awkward_texts())
    output = translate(Rewriter(words.get), "".join(f'a = "{text}";\n' for text in words), "a.strings")
    # But for the capital of \U, these escapes are JSON's.
    values = [
        re.sub(r"(\\\\)|\\U", lambda found: found[1] or r"\u", line[4:-1]) for line in output.splitlines()
    ]
    assert list(map(json.loads, values)) == list(words.values())
    for name in ("a.strings", "a.stringsdict"):
        output, _ = translate_bytes(Rewriter(words.get), plistlib.dumps({text: text for text in words}), name)
        assert plistlib.loads(output) == words


def stringsdict(sentence, wide, **forms):
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "NSStringFormatValueTypeKey": "d"}
    return {
        "found": {"NSStringLocalizedFormatKey": sentence, "books": rule | forms},
        "hello": {"NSStringVariableWidthRuleType": {"20": wide}},
    }


@pytest.mark.parametrize(
    ("target", "forms"),
    [("zh", {}), ("de", {"one": "A BOOK"}), ("ru", dict.fromkeys(["one", "few", "many"], "%d BOOKS"))],
)
def test_a_stringsdict_gets_the_targets_forms(target, forms):
    data = plistlib.dumps(stringsdict("Found %#@books@", "Hi", zero="none", one="a book", other="%d books"))
    assert translate_bytes(Rewriter(target=target), data, "a.stringsdict")[0] == data
    output = plistlib.loads(translate_bytes(upper(target=target), data, "a.stringsdict")[0])
    assert output == stringsdict("FOUND %#@books@", "HI", zero="NONE", other="%d BOOKS", **forms)


def test_a_compiled_file_is_named():
    with pytest.raises(ZhuyiError, match="plutil"):
        translate_bytes(upper(), plistlib.dumps({"a": "b"}, fmt=plistlib.FMT_BINARY), "a.strings")


def unit(value, state="needs_review"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(**forms):
    return {"variations": {"plural": forms}}


def as_xcode_writes(strings):
    tree = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    text = json.dumps(tree, ensure_ascii=False, indent=2, separators=(",", " : "), sort_keys=True)
    return re.sub(r"(?m)^( *)(.*)\{\}", r"\1\2{\n\n\1}", text)


def test_a_catalogue_gains_the_target_and_keeps_the_rest():
    def substituted(sentence, **forms):
        return unit(sentence) | {
            "substitutions": {"n": {"argNum": 2, "formatSpecifier": "lld"} | plural(**forms)}
        }

    def device(text):
        return {"variations": {"device": {"mac": unit(text)}}}

    strings = {
        "": {},
        "Open": {},
        "Close": {"comment": "A button"},
        "Notes": {"shouldTranslate": False},
        "Done": {"localizations": {"zh-Hans": unit("完成", "translated")}},
        "Copy": {"localizations": {"zh-Hans": unit("Copy", "new"), "zu": unit("Kopisha")}},
        "files": {"localizations": {"de": unit("x"), "en": plural(one=unit("a"), other=unit("%lld files"))}},
        "has": {
            "localizations": {"en": substituted("%1$@ has %#@n@", one=unit("a"), other=unit("%arg cats"))}
        },
        "tap": {"localizations": {"en": device("Click"), "zu": unit("x")}},
    }
    source = as_xcode_writes(strings)
    added = {
        "Open": unit("OPEN"),
        "Close": unit("CLOSE"),
        "Copy": unit("COPY"),
        "files": plural(other=unit("%lld FILES")),
        "has": substituted("%1$@ HAS %#@n@", other=unit("%arg CATS")),
        "tap": device("CLICK"),
    }
    for key, localisation in added.items():
        strings[key].setdefault("localizations", {})["zh-Hans"] = localisation
    output = translate(upper(target="zh"), source, "a.xcstrings")
    assert output == as_xcode_writes(strings)
    assert translate(Shuffler(target="zh"), output, "a.xcstrings") == output
    assert translate(Rewriter(target="zh"), source, "a.xcstrings") == source
    compact = json.dumps(json.loads(source))
    assert json.loads(translate(upper(target="zh"), compact, "a.xcstrings")) == json.loads(output)


def test_only_the_missing_forms_are_added():
    theirs = unit("%lld файл", "translated")
    sides = {"en": plural(one=unit("%lld file"), other=unit("%lld files")), "ru": plural(one=theirs)}
    source = as_xcode_writes({"a": {"localizations": sides}})
    output = json.loads(translate(upper(target="ru"), source, "a.xcstrings"))
    made = dict.fromkeys(["few", "many", "other"], unit("%lld FILES"))
    assert output["strings"]["a"]["localizations"]["ru"] == plural(one=theirs, **made)
    assert warnings_of(upper(target="ru"), source, "a.xcstrings") == [("plural", 0)]


@pytest.mark.parametrize("text", ["[]", "{}", '{"sourceLanguage": "en", "strings": {"a": 1}}'])
def test_other_json_is_no_catalogue(text):
    with pytest.raises(ZhuyiError, match="string catalogue"):
        translate(upper(), text, "a.xcstrings")
