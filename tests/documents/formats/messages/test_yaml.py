import re

import pytest
import yaml
from documents.app_support import awkward_texts, numbered
from documents.stand_ins import Rewriter, Shuffler, segments_of, translate, upper, warnings_of
from hypothesis import given, settings
from hypothesis import strategies as st

from zhuyi.documents import translate_file
from zhuyi.errors import ZhuyiError

RAILS = """# Sign-in
---
en:
  base: &base
    ok: &ok «Save» # a remark
    quoted: '«It»''«s» %{name}'
    "double": ! "«Say» \\"«hi»\\" «to» %<who>s"
  page:
    <<: *base
    again: *ok
    list: [«Red», "«Blue»", 3, ~, true]
    order:
    - :year
    when: "%B %-d «at» %H:%M"
    literal: |- # kept
      «First line».
        «Indented».

      «Last».
    # between
    folded: >+
      «One».

      «Two».

    link: https://a.example/b
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_and_the_language_change(newline):
    marked = RAILS.replace("\n", newline)
    source = re.sub("[«»]", "", marked)
    expected = re.sub("«(.*?)»", lambda words: words[1].upper(), marked).replace("\nen:", "\nde:")
    assert translate(upper(), source, "a.yml") == expected
    assert segments_of(source, "a.yml")[:2] == ["Save", "It's ⟦%{name}⟧"]
    assert "⟦%B %-d⟧ at ⟦%H:%M⟧" in segments_of(source, "a.yml")
    assert yaml.safe_load(expected)["de"]["page"]["again"] == "SAVE"


def test_the_language_key_is_the_one_that_rails_looks_for(tmp_path):
    source = "en:\n  a: Hi\n"
    assert translate(upper(target="zh"), source, "en.yml") == "zh-CN:\n  a: HI\n"
    assert yaml.safe_load(translate(upper(target="no"), source, "en.yml")) == {"no": {"a": "HI"}}
    assert translate(upper(), "id:\n  a: Hi\nname: Ho\n", "en.yml") == "id:\n  a: HI\nname: HO\n"
    (tmp_path / "en.yml").write_text(source)
    translate_file(upper(target="zh"), tmp_path / "en.yml", tmp_path / "devise.zh.yml")
    assert (tmp_path / "devise.zh.yml").read_text() == "zh:\n  a: HI\n"


@pytest.mark.parametrize("shape", ["{}", "'{}'", '"{}"', "|-\n   {}", ">-\n   {}", "[{}]", "{{k: {}}}"])
def test_the_models_text_stays_text(shape):
    words = numbered(awkward_texts())
    source = "".join(f"{text}: {shape.format(text)}\n" for text in words)
    wrap = {"[": lambda text: [text], "{{": lambda text: {"k": text}}.get(shape.partition("{}")[0][:2], str)
    assert yaml.safe_load(translate(Rewriter(words.get), source, "a.yml")) == {
        key: wrap(text) for key, text in words.items()
    }


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.lists(st.sampled_from(["go", "it is", " ", "\n", "\n", "é", "'", "# ", ": "])).map("".join),
        max_size=3,
    ),
    st.sampled_from([None, "'", '"', "|", ">"]),
    st.booleans(),
)
def test_any_style_keeps_its_lines(texts, style, flow):
    source = yaml.safe_dump(
        {"a": texts}, default_style=style, default_flow_style=flow, width=12, allow_unicode=True
    )
    assert translate(Rewriter(), source, "a.yml") == source
    assert yaml.safe_load(translate(upper(), source, "a.yml")) == {
        "a": [text.upper() for text in yaml.safe_load(source)["a"]]
    }


@pytest.mark.parametrize(
    "forms",
    [
        "\n    zero: none\n    one: a cat # one\n    other: '%{count} cats'",
        "\n    other: |-\n      %{count} cats\n    one: >-\n      a cat\n    zero: none",
        " {zero: none, other: '%{count} cats', one: a cat}",
    ],
)
def test_plurals_are_the_targets(forms):
    source = f"en:\n  cats:{forms}\n  kinds:\n    other: Other\n"
    for target, added in {"ja": [], "ru": ["one", "few", "many"]}.items():
        cats = dict.fromkeys([*added, "other"], "%{count} CATS") | {"zero": "NONE"}
        output = translate(upper(target=target), source, "a.yml")
        assert yaml.safe_load(output) == {target: {"cats": cats, "kinds": {"other": "OTHER"}}}
        assert translate(Rewriter(target=target), source, "a.yml") == source


def test_hugo_and_symfony():
    hugo = "- id: home\n  translation: Home\n"
    hugo += "- id: Words\n  description: A note\n"
    hugo += "  translation:\n    one: a\n    other: '{{ .Count }} words'\n"
    assert yaml.safe_load(translate(upper(target="zh"), hugo, "en.yaml")) == [
        {"id": "home", "translation": "HOME"},
        {"id": "Words", "description": "A note", "translation": {"other": "{{ .Count }} WORDS"}},
    ]
    symfony = "Symfony is great: Hello %name%\napples: '{0} None|]0,Inf[ %count% apples'\n"
    assert yaml.safe_load(translate(Shuffler(), symfony, "messages.en.yaml")) == {
        "Symfony is great": "%name%HELLO ",
        "apples": "{0} NONE|]0,Inf[  APPLES%count%",
    }


def test_faults_are_named():
    assert warnings_of(upper(), "a: Go\nb: Yes\n", "a.yml") == [("untranslated", 2)]
    for text, cause in [
        ("a: b\nc: d: e\n", "line 2: not valid YAML"),
        ("en:\n  a: b\nde:\n  a: c\n", "several languages"),
        ("- " * 300 + "a", "nested more than"),
    ]:
        with pytest.raises(ZhuyiError, match=cause):
            translate(upper(), text, "a.yml")
