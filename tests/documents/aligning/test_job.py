import json
from pathlib import Path

import docx
import pytest
from lxml import etree

import zhuyi
from zhuyi.cli import make_app
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.documents import translate_bytes, translate_file
from zhuyi.errors import ZhuyiError
from zhuyi.text.languages import parse_language

ENGLISH = "# Getting started\n\nClick **Save** now. Then run `make test` and read [the guide](g.md).\n"
CHINESE = "# 入门\n\n请立即单击**保存**。然后阅读[指南](g.md)并运行 `make test`。\n"
PAIRS = [
    ("Getting started", "入门"),
    ("Click Save now.", "请立即单击保存。"),
    ("Then run make test and read the guide.", "然后阅读指南并运行 make test。"),
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def run(source, target, output="m.tsv", *options):
    arguments = ["data", "align", source, target, "--from", "en", "--to", "zh", "-o", output, *options]
    make_app("data")(arguments, standalone_mode=False)
    return [pair[:2] for pair in read_pairs(Path(output), parse_language("en"), parse_language("zh"))]


def segments(path="m.tmx"):
    return [etree.tostring(each, encoding="unicode")[5:-6] for each in etree.parse(path).iter("seg")]


@pytest.mark.parametrize("output", ["m.tsv", "m.jsonl", "m.xlsx"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_words_are_read_back(output, encoding):
    save({"a.md": ENGLISH, "b.md": CHINESE.replace("\n", "\r\n").encode(encoding)})
    assert run("a.md", "b.md", output) == PAIRS


def test_marks_that_match_become_codes_with_the_same_numbers():
    save({"a.md": ENGLISH, "b.md": CHINESE})
    run("a.md", "b.md", "m.tmx")
    assert segments()[2:] == [
        'Click <bpt i="1" x="1">**</bpt>Save<ept i="1">**</ept> now.',
        '请立即单击<bpt i="1" x="1">**</bpt>保存<ept i="1">**</ept>。',
        'Then run <ph x="1">make test</ph> and read '
        '<bpt i="2" x="2">[</bpt>the guide<ept i="2">](g.md)</ept>.',
        '然后阅读<bpt i="2" x="2">[</bpt>指南<ept i="2">](g.md)</ept>并运行 <ph x="1">make test</ph>。',
    ]


def test_a_mark_on_one_side_leaves_its_words_and_text_stays_text():
    save(
        {"a.html": "<p>Type <code>a</code> &amp; <b>stop</b> &lt;now&gt;.", "b.html": "<p>输入 a 然后停止。"}
    )
    run("a.html", "b.html", "m.tmx")
    assert segments() == ["Type a &amp; stop &lt;now&gt;.", "输入 a 然后停止。"]


def test_a_pair_of_marks_over_two_sentences_is_closed_in_each():
    save({"a.html": "<p>I like <b>dogs. Cats</b> like fish.", "b.html": "<p>我喜欢<b>狗。猫</b>喜欢鱼。"})
    run("a.html", "b.html", "m.tmx")
    marked = [each.find("bpt").tail for each in etree.parse("m.tmx").iter("seg")]
    assert marked == ["dogs.", "狗。", "Cats", "猫"]


@pytest.mark.parametrize(
    ("kind", "source", "target"),
    [
        ("md", ENGLISH, CHINESE),
        ("json", '{"a": {"door": "Open", "shop": "Open"}}', '{"a": {"door": "打开", "shop": "营业中"}}'),
    ],
)
def test_the_memory_turns_the_source_into_its_translation(kind, source, target):
    save({f"a.{kind}": source, f"b.{kind}": target})
    run(f"a.{kind}", f"b.{kind}", "m.tmx")
    translator = zhuyi.load(source="en", target="zh", memory="m.tmx")
    output, result = translate_bytes(translator, source.encode(), f"a.{kind}")
    assert (output.decode(), result.warnings) == (target, ())


def test_the_two_formats_may_differ():
    document = docx.Document()
    document.add_heading(PAIRS[0][1])
    document.add_paragraph(PAIRS[1][1] + PAIRS[2][1])
    document.save("b.docx")
    save({"a.md": ENGLISH})
    assert run("a.md", "b.docx") == PAIRS


def test_subtitles_go_by_their_times():
    def cues(*lines):
        return "".join(f"1\n00:00:{at:02},000 --> 00:00:{at + 2:02},000\n{text}\n\n" for at, text in lines)

    english = [(1, "Whatever."), (11, "Beats me."), (21, "My bad."), (31, "No way.")]
    save({"a.srt": cues(*english), "b.srt": cues((1, "随便吧。"), (21, "怪我咯。"), (31, "没门儿。"))})
    assert run("a.srt", "b.srt") == [
        ("Whatever.", "随便吧。"),
        ("My bad.", "怪我咯。"),
        ("No way.", "没门儿。"),
    ]


def qt(*translations):
    messages = (
        f"<message><source>{text}</source>{translation}</message>" for text, translation in translations
    )
    return f'<TS version="2.1"><context><name>W</name>{"".join(messages)}</context></TS>'


def xliff(*units):
    body = "".join(
        f'<trans-unit id="{key}"><source>{text}</source>{rest}</trans-unit>' for key, text, rest in units
    )
    return f'<xliff version="1.2"><file original="a" source-language="en"><body>{body}</body></file></xliff>'


def catalogue(**strings):
    entries = {
        name: {"localizations": {"zh-Hans": {"stringUnit": {"state": state, "value": value}}}}
        for name, (value, state) in strings.items()
    }
    return json.dumps({"sourceLanguage": "en", "strings": entries})


XCSTRINGS = catalogue(Alpha=("甲", "translated"), Beta=("乙", "translated"), Gamma=("丙", "needs_review"))
# Neither words, lengths nor order would pair these.
MESSAGES = {
    "po": (
        'msgid "Alpha"\nmsgstr ""\n\nmsgid "Beta"\nmsgstr ""\n\nmsgid "Gamma"\nmsgstr ""\n',
        '#, fuzzy\nmsgid "Gamma"\nmsgstr "丙"\n\nmsgid "Beta"\nmsgstr "乙"\n\nmsgid "Alpha"\nmsgstr "甲"\n',
    ),
    "ts": (
        qt(("Alpha", ""), ("Beta", ""), ("Gamma", "")),
        qt(
            ("Gamma", '<translation type="unfinished">丙</translation>'),
            ("Beta", "<translation>乙</translation>"),
            ("Alpha", "<translation>甲</translation>"),
        ),
    ),
    "xlf": (
        xliff(("a", "Alpha", ""), ("b", "Beta", ""), ("c", "Gamma", "")),
        xliff(
            ("b", "Beta", "<target>乙</target>"), ("a", "Alpha", "<target>甲</target>"), ("c", "Gamma", "")
        ),
    ),
    "xcstrings": (XCSTRINGS, XCSTRINGS),
    "json": ('{"a": "Alpha", "m": {"b": "Beta"}, "c": "Gamma"}', '{"m": {"b": "乙"}, "a": "甲"}'),
    "yaml": ("en:\n  a: Alpha\n  b: Beta\n  c: Gamma\n", "zh-CN:\n  b: 乙\n  a: 甲\n"),
    "properties": ("a=Alpha\nb=Beta\nc=Gamma\n", "b=\\u4e59\na=甲\n"),
    "strings": ('"a" = "Alpha";\n"b" = "Beta";\n"c" = "Gamma";\n', '"b" = "乙";\n"a" = "甲";\n'),
    "ftl": ("a = Alpha\nb = Beta\nc = Gamma\n", "b = 乙\na = 甲\n"),
    "xml": (
        '<resources><string name="a">Alpha</string><string name="b">Beta</string>'
        '<string name="c">Gamma</string></resources>',
        '<resources><string name="b">乙</string><string name="a">甲</string></resources>',
    ),
    "resx": (
        '<root><data name="a"><value>Alpha</value></data><data name="b"><value>Beta</value></data>'
        '<data name="c"><value>Gamma</value></data></root>',
        '<root><data name="b"><value>乙</value></data><data name="a"><value>甲</value></data></root>',
    ),
}


@pytest.mark.parametrize("kind", MESSAGES)
def test_messages_go_by_their_keys(kind, capsys):
    save({f"a.{kind}": MESSAGES[kind][0], f"b.{kind}": MESSAGES[kind][1]})
    assert run(f"a.{kind}", f"b.{kind}", "m.tmx", "--json") == [("Alpha", "甲"), ("Beta", "乙")]
    assert [each["text"] for each in json.loads(capsys.readouterr().out)["unpaired"]] == ["Gamma"]


def test_xliff_keeps_its_inline_codes():
    save({"a.xlf": xliff(("a", 'Click <g id="1">Save</g>.', '<target>单击<g id="1">保存</g>。</target>'))})
    run("a.xlf", "a.xlf", "m.tmx")
    assert [each.find("bpt").tail for each in etree.parse("m.tmx").iter("seg")] == ["Save", "保存"]


def test_a_draft_counts_once_a_person_has_edited_it():
    save({"a.xlf": xliff(("a", "I am a student.", ""), ("b", "Close the door.", ""))})
    translate_file(zhuyi.load(source="en", target="zh"), "a.xlf", "b.xlf")
    tree = etree.parse("b.xlf")
    tree.findall(".//target")[1].text = "请把门带上。"
    tree.write("b.xlf")
    edited = [("Close the door.", "请把门带上。")]
    assert run("a.xlf", "b.xlf") == edited
    assert [pair[:2] for pair in read_pairs(Path("b.xlf"), *map(parse_language, ("en", "zh")))] == edited


def test_a_key_is_the_context_and_a_plural_meets_its_like():
    english = {"door": "Open", "shop": "Open", "n": "{n, plural, one {One file} other {Many files}}"}
    chinese = {"n": "{n, plural, other {许多文件}}", "shop": "营业中", "door": "打开"}
    save({"a.json": json.dumps(english), "b.json": json.dumps(chinese)})
    assert run("a.json", "b.json", "m.tmx") == [
        ("Open", "打开"),
        ("Open", "营业中"),
        ("Many files", "许多文件"),
    ]
    assert [each.text for each in etree.parse("m.tmx").iter("prop")][:2] == ["door", "shop"]


@pytest.mark.parametrize(
    ("source", "target", "folders"),
    [
        ("en/sub/a.md", "zh/sub/a.md", ("en", "zh")),
        ("docs/a.md", "docs/zh/a.md", ("docs", "docs/zh")),
        ("d/a.en.md", "d/a.zh-cn.md", ("d", "d")),
        ("d/a.md", "d/a_zh_CN.markdown", ("d", "d")),
        ("res/values/a.md", "res/values-zh-rCN/a.md", ("res", "res")),
        ("x/en.lproj/a.md", "y/zh-Hans.lproj/a.md", ("x", "y")),
        ("x/手册.md", "y/手册（中文）.md", ("x", "y")),
    ],
)
def test_files_are_paired_by_their_names(source, target, folders):
    save({source: ENGLISH, target: CHINESE, f"{folders[1]}/a.zh-TW.md": "# 其他\n"})
    assert run(*folders) == PAIRS


def test_all_that_a_folder_leaves_out_is_named(capsys):
    save({"en/a.md": ENGLISH + "\nLinux\n\nThe weather was cold all through 1999.\n", "en/new.md": "Hello."})
    save({"zh/a.md": CHINESE + "\nLinux\n", "en/bad.json": '{"a": "Hello there."}', "zh/bad.json": "{"})
    with pytest.raises(ZhuyiError, match="lacks 1 file"):
        run("en", "zh")
    assert len(Path("m.tsv").read_text("utf-8").splitlines()) == 3
    printed = capsys.readouterr()
    assert "bad.json, line 1: not valid JSON" in printed.err
    assert printed.out.splitlines() == [
        "Found 3 pairs.",
        "Left out 1 more whose two sides are the same.",
        "Could not pair 1 file:",
        f"  {Path('en/new.md')}",
        "Could not pair 1 sentence:",
        f"  {Path('en/a.md')}, line 7: The weather was cold all through 1999.",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("b.md", "a.md"), "Swap the two"),
        (("a.md", "none.md"), "does not exist"),
        (("a.md", "d"), "two files or two folders"),
        (("d", "d"), "namesake"),
        (("code.ts", "code.ts"), "TypeScript"),
        (("list.xcstrings", "list.xcstrings"), "list.xcstrings"),
        (("a.md", "a.md"), "Nothing was paired"),
        (("a.md", "empty.md"), "Nothing was paired"),
        (("a.md", "b.md", "m.docx"), "written as .tmx"),
        (("a.md", "b.md", "old.tsv"), "--overwrite"),
        (("a.md", "old.tsv", "old.tsv", "--overwrite"), "is the input"),
        (("a.md", "b.md", "m.tsv", "--to", "en"), "both English"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(arguments, message):
    save({"a.md": ENGLISH, "b.md": CHINESE, "empty.md": "", "old.tsv": "old", "d/c.md": "Hello."})
    save({"code.ts": "let a = 1;", "list.xcstrings": "[]"})
    with pytest.raises(ZhuyiError, match=message):
        run(*arguments)
    assert not list(Path().glob("m.*"))
    assert Path("old.tsv").read_text() == "old"
