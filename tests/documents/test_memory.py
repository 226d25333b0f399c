"""A memory in documents: marks, contexts, and what the output says of each translation."""

import io
import json
import random
import re
import shutil
import subprocess

import docx
import polib
import pytest
from lxml import etree

import zhuyi
from zhuyi.documents import translate_bytes, translate_file
from zhuyi.documents.segments.draft import Draft
from zhuyi.documents.segments.tokens import Words
from zhuyi.text.markup import Atom, Close, Open

XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" target-language="zh-CN"><body>{}</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="zh-CN">
<file id="a">{}</file></xliff>"""
HEADER = 'msgid ""\nmsgstr "Language: zh_CN\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'


def xliff_1(*units):
    return XLIFF_1.format(
        "".join(f'<trans-unit id="u{n}">{each}</trans-unit>' for n, each in enumerate(units))
    )


def xliff_2(*units):
    return XLIFF_2.format(
        "".join(f'<unit id="u{n}"><segment>{each}</segment></unit>' for n, each in enumerate(units))
    )


def sides(source, target):
    return f"<source>{source}</source><target>{target}</target>"


def tmx(source, target):
    return (
        f'<tmx version="1.4"><body><tu><tuv xml:lang="en"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="zh-CN"><seg>{target}</seg></tuv></tu></body></tmx>'
    )


@pytest.fixture(scope="module")
def builtin():
    return zhuyi.load("builtin", source="en", target="zh")


@pytest.fixture
def remembering(builtin, tmp_path):
    def with_file(name, content):
        (tmp_path / name).write_text(content, "utf-8")
        return builtin.with_options(memory=tmp_path / name)

    return with_file


def translated(translator, text, name):
    content, result = translate_bytes(translator, text.encode(), name)
    return content.decode(), [warning.kind for warning in result.warnings]


def both(pair, atom):
    return f"Click {pair.format('Save')} in {atom} now.", f"请立即在{atom}中单击{pair.format('保存')}。"


MEMORIES = {
    "g.xlf": xliff_1(sides(*both('<g id="1">{}</g>', '<x id="2"/>'))),
    "mrk.xlf": xliff_1(sides(*both('<mrk mtype="term" mid="1">{}</mrk>', '<ph id="1">app</ph>'))),
    "pc.xlf": xliff_2(sides(*both('<pc id="1">{}</pc>', '<ph id="2" equiv="app"/>'))),
    "sc.xlf": xliff_2(sides(*both('<sc id="1"/>{}<ec startRef="1"/>', "app"))),
    "bpt.tmx": tmx(*both('<bpt i="1" x="1">&lt;b></bpt>{}<ept i="1">&lt;/b></ept>', '<ph x="2">app</ph>')),
    "written.tsv": "\t".join(both("<b>{}</b>", "`app`")),
}


@pytest.mark.parametrize("memory", MEMORIES)
@pytest.mark.parametrize(
    ("name", "frame", "pair", "atom"),
    [
        ("a.html", "<p>{}</p>", "<b>{}</b>", "<code>app</code>"),
        ("a.md", "{}\n", "[{}](x.md)", "`app`"),
        ("a.xml", '<resources><string name="a">{}</string></resources>', "<b>{}</b>", "app"),
    ],
)
def test_marks_come_back_where_the_reviewer_put_them(remembering, memory, name, frame, pair, atom):
    if name == "a.xml" and memory == "g.xlf":  # a code that has no text stands for a code, not for a word
        atom = "%s"
    source, target = both(pair, atom)
    translator = remembering(memory, MEMORIES[memory])
    assert translated(translator, frame.format(source), name) == (frame.format(target), [])


def test_a_word_file_takes_its_sentences_from_the_memory(builtin, remembering):
    document, file = docx.Document(), io.BytesIO()
    paragraph = document.add_paragraph("I am a student. Click ")
    paragraph.add_run("Save").bold = True
    paragraph.add_run(" 3 times.")
    document.save(file)
    translator = remembering(
        "a.xlf", xliff_1(sides('Click <g id="1">Save</g> 2 times.', '<g id="1">存</g>字按 2 下。'))
    )
    content, _ = translate_bytes(translator, file.getvalue(), "a.docx")
    (paragraph,) = docx.Document(io.BytesIO(content)).paragraphs
    assert paragraph.text == builtin.translate("I am a student.") + "存字按 3 下。"
    assert [run.text for run in paragraph.runs if run.bold] == ["存"]


def test_any_order_of_marks_survives(builtin):
    dice = random.Random(0)
    for _ in range(50):
        keys = range(dice.randint(1, 5))
        groups = [dice.choice([[Open(k), f"w{k}", Close(k)], [Atom(k, f"v{k}")], [Atom(k)]]) for k in keys]
        source = ("Begin", *(part for group in groups for part in (*group, " and ")), "end")
        target = ("始", *(part for group in dice.sample(groups, len(groups)) for part in (*group, "与")))
        (found,) = builtin.with_corrections([(source, target)]).translate_segments([source])
        assert (found.content, found.match.percent) == (target, 100)


CATALOGUE = HEADER + (
    'msgctxt "verb"\nmsgid "Open"\nmsgstr "打开"\n\nmsgctxt "state"\nmsgid "Open"\nmsgstr "营业中"\n\n'
    'msgid "E&xit"\nmsgstr "走(&Q)"\n\nmsgid "%s: %s\\n"\nmsgstr "%s：%s\\n"\n\n'
    'msgid "  -a  all\\n  -b  none\\n"\nmsgstr " -a 全\\n\\n -b 無\\n"\n\n'
    '#, c-format\nmsgid "%d file in %s"\nmsgid_plural "%d files in %s"\nmsgstr[0] "%2$s 有 %1$d 个"\n'
)


def test_a_catalogue_returns_to_its_template_as_it_was(remembering):
    template = HEADER + re.sub(r"(?m)^(msgstr\S*) .*", r'\1 ""', CATALOGUE.removeprefix(HEADER))
    output, warnings = translated(remembering("a.po", CATALOGUE), template, "a.pot")
    assert (list(map(str, polib.pofile(output))), warnings) == (list(map(str, polib.pofile(CATALOGUE))), [])


def test_a_key_decides_and_without_one_a_warning_says_so(remembering):
    translator = remembering("a.po", CATALOGUE)
    output, warnings = translated(translator, '{"verb": "Open", "state": "Open"}', "en.json")
    assert (json.loads(output), warnings) == ({"verb": "打开", "state": "营业中"}, [])
    assert translated(translator, "# Open\n", "a.md")[1] == ["ambiguous"]


def test_a_correction_of_a_part_outranks_the_memory_of_the_whole(builtin):
    translator = builtin.with_options(memory={"One\nTwo": "一\n二"})
    corrected = translator.with_corrections([("Two", "贰")])
    assert json.loads(translated(corrected, '{"a": "One\\nTwo"}', "en.json")[0]) == {"a": "一\n贰"}


def test_a_near_match_shows_that_directives_may_be_numbered(builtin):
    translator = builtin.with_options(memory={"put the file %s on the disk %s": "往盘 %2$s 放文件 %1$s"})
    output, _ = translated(translator, 'msgid "put the files %s on the disk %s"\nmsgstr ""\n', "a.pot")
    assert polib.pofile(output)[0].msgstr == "往盘 %2$s 放文件 %1$s"


def test_po_comments_tell_of_matches_and_warnings_until_they_are_reviewed(builtin, tmp_path):
    translator = builtin.with_options(memory={"Wait 5 days.\n": "候 5 日。\n"})
    template, output = tmp_path / "a.pot", tmp_path / "a.po"
    template.write_text('#, max-length:4\nmsgid "Wait 6 days.\\n"\nmsgstr ""\n')
    translate_file(translator, template, output)
    first, (entry,) = output.read_text("utf-8"), polib.pofile(str(output))
    assert (entry.fuzzy, entry.previous_msgid, entry.msgstr) == (True, "Wait 5 days.\n", "候 6 日。\n")
    assert entry.tcomment.startswith("zhuyi: width")
    if shutil.which("msgfmt"):
        subprocess.run(["msgfmt", "-o", tmp_path / "a.mo", output], check=True)
    translate_file(translator, template, output)
    assert output.read_text("utf-8") == first
    output.write_text(first.replace("fuzzy, ", ""), "utf-8")
    translate_file(translator, template, output)
    assert not re.search(r"zhuyi|#\|", output.read_text("utf-8"))


@pytest.mark.parametrize(("file", "match"), [(xliff_1, "alt-trans"), (xliff_2, "match")])
def test_xliff_goes_to_a_reviewer_and_back(builtin, remembering, tmp_path, file, match):
    memory = [("Hello.", "幸会。"), ("Wait 5 days.", "候 5 日。"), ("Open", "开"), ("Open", "启")]
    source, output = tmp_path / "in.xlf", tmp_path / "out.xlf"
    texts = ["Hello.", "Wait 6 days.", "Open", "I am a student.", "Wait 7 days."]
    source.write_text(file(*(f"<source>{text}</source>" for text in texts)))
    translate_file(builtin.with_options(memory=memory), source, output)
    first = output.read_text("utf-8")
    root = etree.fromstring(first)
    assert [each.findtext("{*}target") for each in root.iter("{*}" + match)] == ["候 5 日。"] * 2
    assert [note.text.split(":")[0] for note in root.iter("{*}note")] == ["ambiguous"]
    translate_file(builtin, source, output)
    canonical = [
        etree.tostring(etree.fromstring(t), method="c14n") for t in (first, output.read_text("utf-8"))
    ]
    assert canonical[0] == canonical[1]
    reviewed = remembering("back.xlf", first.replace("候 6 日。", "且候六日。"))
    found = reviewed.translate_detailed(texts)
    assert [each.text for each in found if each.sentences[0].from_memory and each.source != "Open"] == [
        "幸会。",
        "且候六日。",
    ]


def test_translations_that_a_catalogue_has_are_checked(builtin):
    translator = builtin.with_options(glossary={"folder": "文件夹"})
    pairs = [
        ("Delete %s", "删除"),
        ("Wait 5 days", "等 6 天"),
        ("New folder", "新目录"),
        ("%s of %d", "%2$d 之 %1$s"),
    ]
    catalogue = HEADER + "".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in pairs)
    assert translated(translator, catalogue, "a.po") == (catalogue, ["placeholder", "number", "term"])
    narrow = xliff_1(sides("Save", "保存全部")).replace('id="u0"', 'id="u0" maxwidth="3" size-unit="char"')
    assert translated(translator, narrow, "a.xlf") == (narrow, ["width"])


def test_each_passage_holds_its_outcome_and_one_that_was_given_is_left(builtin):
    draft = Draft("a", builtin.with_options(memory={"Hello.": "幸会。"}))
    for text in ("Hello.", "Hello.", "I am a student."):
        draft.prose([Words(text)], 1)
    given, recalled, new = draft.passages
    given.accept(("有礼。",))
    draft.translate(None)
    assert (given.translation, recalled.translation, recalled.context) == (("有礼。",), ("幸会。",), ("#2",))
    assert (recalled.outcome.match.percent, new.outcome.match) == (100, None)
    assert 0 < new.outcome.confidence < 1
