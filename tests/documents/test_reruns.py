"""A rerun translates what has changed, and keeps what a person has corrected."""

import json
import os
import random
import re
import runpy
import shutil
import zipfile
from pathlib import Path

import docx
import openpyxl
import pytest
from documents.stand_ins import Rewriter, Shuffler, upper, write_tree
from support import TOY_MODEL

import zhuyi
from zhuyi.documents import FileResult, FileSkipped, translate_file, translate_folder
from zhuyi.documents.formats.table import FORMATS, format_of
from zhuyi.documents.reruns import job, record
from zhuyi.documents.reruns.differences import changes, merge
from zhuyi.errors import ZhuyiError

write_document = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/harness/documents.py"))[
    "write_document"
]


def members(path):
    if not zipfile.is_zipfile(path):
        return {"": path.read_bytes()}
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def replace_in(path, old, new):
    """As a person would, with no help from Zhuyi's readers."""
    found = members(path)
    assert any(old.encode() in data for data in found.values())
    changed = {name: data.replace(old.encode(), new.encode()) for name, data in found.items()}
    if "" in changed:
        path.write_bytes(changed[""])
        return
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in changed.items():
            archive.writestr(name, data)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ZHUYI_TEST_SEEDS", "2"))))
@pytest.mark.parametrize("extension", [row.extensions[0] for row in FORMATS])
def test_no_correction_is_lost_and_no_new_passage_is_missing(tmp_path, extension, seed):
    chance = random.Random(f"{extension} {seed}")
    source = tmp_path / f"en{extension}"
    output = tmp_path / "out" / format_of(source).output_name(source)
    names = iter(f"{a}{b}{c}ox" for a in "bcdfg" for b in "aeiou" for c in "lmnprst")
    live, corrected, known = [next(names) for _ in range(8)], {}, set()
    options = {"bilingual": format_of(source).bilingual and seed % 2 == 1}
    for week in range(4):
        rest = ["It is a long way home, and the road is not a good one."] * 4 * (extension == ".pdf")
        write_document(source, [each for name in live for each in (f"We saw the {name} today.", *rest)])
        translator = upper()
        translator.change = lambda text, seen=(seen := []): seen.append(text) or text.upper()
        overwrite = chance.random() < 0.3
        translate_file(translator, source, output, overwrite=overwrite, **options)

        text = b"".join(members(output).values()).decode(errors="ignore")
        text = re.sub(r"(?m)^#~.*", "", text)  # a catalogue's obsolete messages
        found = re.findall(r"[A-Z]{3}OX|fixed[a-z]{3}\d", text)
        found = found[:: 1 + (extension == ".stringsdict")]  # German has two plural forms
        assert found == [corrected.get(name, name.upper()) for name in live]
        asked = set(re.findall("[a-z]{3}ox", " ".join(seen)))
        assert asked == set(live) - known or (overwrite and asked.isdisjoint(corrected))
        known = set(live)

        for name in chance.sample(live, 3):
            new = f"fixed{name[:3]}{week}"
            replace_in(output, corrected.get(name, name.upper()), new)
            corrected[name] = new
        for action in chance.sample(["add", "add", "remove", "reword", "move", "", ""], chance.randrange(4)):
            at = chance.randrange(len(live))
            if action in ("remove", "reword"):
                del live[at]
            if action in ("add", "reword"):
                live.insert(at, next(names))
            if action == "move":
                live.insert(chance.randrange(len(live)), live.pop(at))


class Files:
    def __init__(self, folder, name, text, translator=None, **options):
        self.source, self.output = folder / name, folder / "out" / name
        self.record = self.output.with_name(f".{name}.zhuyi")
        self.run(text, translator, **options)

    def run(self, text=None, translator=None, **options):
        if text is not None:
            self.source.write_bytes(text.encode())
        self.result = translate_file(translator or upper(), self.source, self.output, **options)
        return self.output.read_bytes().decode()

    def edit(self, old, new):
        replace_in(self.output, old, new)


def test_edits_that_are_not_of_wording_stay_to_the_letter(tmp_path):
    files = Files(tmp_path, "a.md", "One [link](a).\n\n```\ncode\n```\n\nTwo.\n\nThree.\n")
    files.edit("ONE [LINK](a).", "*Eins* [Verweis](de/a).\n\nA note.")
    files.edit("code", "Kode")
    files.edit("TWO.\n\n", "")
    expected = "ZERO.\n\n*Eins* [Verweis](de/a).\n\nA note.\n\n```\nKode\n```\n\nTHREE.\n"
    source = "Zero.\n\nOne [link](a).\n\n```\ncode\n```\n\nTwo.\n\nThree.\n"
    assert files.run(source) == expected
    assert files.run(source + "\nFour.\n", overwrite=True) == expected + "\nFOUR.\n"


def test_a_correction_takes_its_sources_new_link_and_keeps_its_own_order(tmp_path):
    files = Files(tmp_path, "a.md", "See [red](r) and **blue** `x`.\n", Shuffler())
    files.output.write_text("`x` **Blau**\nund [Rot](r)!\n")
    assert files.run("See [red](new) and **blue** `x`.\n") == "`x` **Blau** und [Rot](new)!\n"


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_edit_with_no_place_replaces_nothing_and_says_where(tmp_path, overwrite):
    files = Files(tmp_path, "a.md", "One.\n\n```\ncode\n```\n")
    files.edit("code", "Kode")
    before = files.output.read_bytes(), files.record.read_bytes()
    with pytest.raises(ZhuyiError, match=r"left as it is.*line 4 \(“Kode”\)"):
        files.run("One.\n\n```\nother\n```\n", overwrite=overwrite)
    assert (files.output.read_bytes(), files.record.read_bytes()) == before


def test_a_correction_whose_source_changes_is_told_of_and_kept_for_its_return(tmp_path):
    files = Files(tmp_path, "a.txt", "One.\nTwo.\n")
    files.edit("TWO.", "Zwei.")
    assert files.run("One.\nThree.\n") == "ONE.\nTHREE.\n"
    assert [(each.kind, "Zwei." in each.message) for each in files.result.warnings] == [("dropped", True)]
    assert files.run("Two.\nOne.\nThree.\n") == "Zwei.\nONE.\nTHREE.\n"
    assert not files.result.warnings
    files.output.unlink()
    assert files.run() == "Zwei.\nONE.\nTHREE.\n"


def test_only_the_corrected_one_of_two_like_passages_changes(tmp_path):
    files = Files(tmp_path, "a.json", '{"verb": "Open", "state": "Open"}')
    files.edit('"state": "OPEN"', '"state": "Offen"')
    output = files.run('{"state": "Open", "new": "Shut", "verb": "Open"}')
    assert json.loads(output) == {"state": "Offen", "new": "SHUT", "verb": "OPEN"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_output_as_an_editor_saves_it(tmp_path, encoding):
    files = Files(tmp_path, "a.md", "Café.\n\nTwo.\n")
    files.output.write_bytes("CAFÉ.\r\n\r\n二。".encode(encoding))
    files.record.write_bytes(files.record.read_bytes().replace(b"\n", b"\r\n"))
    assert files.run("Café.\n\nTwo.\n\nThree.\n") == "CAFÉ.\n\n二。\n\nTHREE.\n"


def test_a_corrected_passage_loses_its_warning_and_the_others_keep_theirs(tmp_path):
    files = Files(tmp_path, "a.md", "Odd one.\n\nOdd two.\n", upper(warn_of="Odd"))
    files.edit("ODD ONE.", "Eins.")
    files.run()
    assert ([each.line for each in files.result.warnings], files.result.written) == ([3], False)


def test_word_and_excel_files_that_another_program_has_saved(tmp_path):
    def word(*paragraphs):
        document = docx.Document()
        for text in paragraphs:
            document.add_paragraph("Press ").add_run(text).bold = True
        document.save(tmp_path / "a.docx")
        translate_file(upper(), tmp_path / "a.docx", tmp_path / "b.docx")
        return docx.Document(tmp_path / "b.docx")

    document = word("save", "open")
    document.paragraphs[1].runs[0].text = ""
    document.paragraphs[1].add_run(" drücken")
    document.save(tmp_path / "b.docx")
    document = word("quit", "save", "open")
    runs = [(run.text, bool(run.bold)) for run in document.paragraphs[2].runs if run.text]
    assert runs == [("OPEN", True), (" drücken", False)]
    document.add_paragraph("A note.")
    document.save(tmp_path / "b.docx")
    # Not saved anew, which would give the source another date, and so make it another file.
    translate_file(upper(), tmp_path / "a.docx", tmp_path / "b.docx")
    assert docx.Document(tmp_path / "b.docx").paragraphs[-1].text == "A note."
    with pytest.raises(ZhuyiError, match=r"paragraph 4 \(“A note.”\)"):
        word("save", "open")

    def excel(*cells):
        write_document(tmp_path / "a.xlsx", cells)
        translate_file(upper(), tmp_path / "a.xlsx", tmp_path / "b.xlsx")
        return openpyxl.load_workbook(tmp_path / "b.xlsx")

    book = excel("It is red.", "It is blue.")
    book.active["B1"] = "Es ist rot."
    book.save(tmp_path / "b.xlsx")
    book = excel("It is new.", "It is blue.", "It is red.")
    assert [cell.value for cell in book.active["B"]] == ["IT IS NEW.", "IT IS BLUE.", "Es ist rot."]


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.po"])
def test_an_output_that_is_edited_meanwhile_is_left_alone_and_a_second_run_is_refused(tmp_path, name):
    source, output = write_document(tmp_path / name, ["We saw one."]), tmp_path / "out" / name
    translate_file(upper(), source, output)

    def meanwhile(text):
        with pytest.raises(ZhuyiError, match="Another process"):
            translate_file(upper(), source, output)
        output.write_bytes(output.read_bytes().replace(b"ONE", b"eins"))
        return text.upper()

    write_document(source, ["We saw one.", "We saw two."])
    with pytest.raises(ZhuyiError, match="changed while"):
        translate_file(Rewriter(meanwhile), source, output)
    translate_file(upper(), source, output)
    assert re.findall("eins|TWO", output.read_text()) == ["eins", "TWO"]


@pytest.mark.parametrize("step", ["check_unedited", "rename"])
def test_an_output_may_be_corrected_after_a_crash_on_either_side_of_its_replacement(tmp_path, step):
    def crash(*_):
        raise KeyboardInterrupt

    files = Files(tmp_path, "a.md", "One.\n\nTwo.\n\nOld.\n")
    files.edit("ONE.", "Eins.")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, step, crash)
        files.run("One.\n\nTwo.\n\nNew.\n")
    files.edit("TWO.", "Zwei.")
    assert files.run("One.\n\nTwo.\n\nNewer.\n") == "Eins.\n\nZwei.\n\nNEWER.\n"
    assert not list(files.output.parent.glob("*next"))


def test_the_record_is_readable_and_goes_wherever_the_output_does(tmp_path):
    (tmp_path / "here").mkdir()
    files = Files(tmp_path / "here", "a.md", "Café.\n")
    text = files.record.read_text("utf-8")
    assert [json.loads(line) for line in text.splitlines()][1] == {"source": "Café.", "text": "CAFÉ."}
    assert "here" not in text
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert not translate_file(upper(), tmp_path / "there/a.md", tmp_path / "there/out/a.md").written


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"zhuyi": 1', '"zhuyi": 2', "newer Zhuyi"),
        ('{"source": "One', '<<<<<<< HEAD\n{"source": "One', "line 2.*damaged"),
        ('"ONE."', '[["<", 7], "ONE."]', "line 2.*damaged"),
        ('"a.md"', '"b.md"', "translation of b.md"),
        ('"de"', '"fr"', "translation into fr"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(tmp_path, old, new, message):
    files = Files(tmp_path, "a.md", "One.\n")
    replace_in(files.record, old, new)
    with pytest.raises(ZhuyiError, match=message):
        files.run("Two.\n")
    assert files.output.read_text() == "ONE.\n"


def test_a_huge_record_is_read_only_if_there_are_corrections(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "MOST_BYTES", 10)
    source, output = tmp_path / "a.txt", tmp_path / "b.txt"
    source.write_text('one "edited": two\nthree\n')
    translate_file(upper(), source, output)
    assert translate_file(upper(), source, output, overwrite=True).kept == 0
    replace_in(output, "THREE", "drei")
    for text in ("three\nfour\n", "five\n", "three\n"):
        source.write_text(text)
        translate_file(upper(), source, output, overwrite=True)
    assert output.read_text() == "drei\n"


def test_a_folder_says_once_that_its_outputs_are_another_translators(tmp_path, caplog):
    write_tree(tmp_path / "en", {"a.txt": "red cat.", "b.txt": "old dog.", "c.txt": "new fish."})
    for translator in (toy := zhuyi.load(TOY_MODEL), toy.with_options(beam=1)):
        list(translate_folder(translator, tmp_path / "en", tmp_path / "out"))
    (message,) = caplog.messages
    assert "a.txt and 2 more have text from another model" in message


def test_a_folder_shares_corrections_as_matches_and_goes_by_content(tmp_path):
    translator = zhuyi.load(source="en", target="zh", memory={"Wait 5 days.": "等 5 天。"})
    write_tree(tmp_path, {"en/z.md": "Wait 5 days.\n", "en/a.txt": "I am a student.\n"})

    def outcomes():
        return [type(each) for each in translate_folder(translator, tmp_path / "en", tmp_path / "zh")]

    outcomes()
    write_tree(tmp_path, {"en/a.txt": "I am a student.\nWait 5 days.\nWait 14 days.\n"})
    write_tree(tmp_path, {"zh/z.md": "请等候 5 天。\n"})
    os.utime(tmp_path / "en/a.txt", (0, 0))
    assert outcomes() == [FileResult, FileSkipped]
    assert (tmp_path / "zh/a.txt").read_text("utf-8").splitlines()[1:] == ["请等候 5 天。", "请等候 14 天。"]


def test_a_catalogues_reviewed_message_is_a_match_for_its_new_ones(tmp_path):
    old = 'msgid "Wait 5 days."\nmsgstr "{}"\n\n'
    write_tree(tmp_path, {"a.pot": old.format("") + old.replace("5", "14").format("")})
    write_tree(tmp_path, {"zh.po": old.format("请等候 5 天。")})
    translate_file(zhuyi.load(source="en", target="zh"), tmp_path / "a.pot", tmp_path / "zh.po")
    assert "请等候 14 天。" in (tmp_path / "zh.po").read_text("utf-8")


def test_changes_to_different_lines_all_survive_a_merge():
    chance = random.Random(0)
    for _ in range(300):
        base = list(range(12))
        sides, expected = ([], []), []
        for line in base:
            side = chance.randrange(2)
            new = chance.choice([[line], [100 + line], [], [200 + line, 300 + line]]) if line % 2 else [line]
            sides[side].extend(new)
            sides[1 - side].append(line)
            expected += new
        edits, updates = (list(changes(base, side)) for side in sides)
        assert merge(edits, sides[0], updates, sides[1]) == (expected, [])
