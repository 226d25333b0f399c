"""Files that cost too much. The limits are lowered, so that small files reach them."""

import io

import docx
import pytest
from documents.stand_ins import upper

from zhuyi.documents import FileFailure, translate_bytes, translate_folder, translate_html
from zhuyi.errors import ZhuyiError
from zhuyi.support import limits

CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


def word_file(paragraphs):
    document, file = docx.Document(), io.BytesIO()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(file)
    return file.getvalue()


def xliff(sources):
    units = "".join(f"<trans-unit><source>{source}</source></trans-unit>" for source in sources)
    return f'<xliff version="1.2"><file><body>{units}</body></file></xliff>'


FILE_OF = {
    "a.docx": word_file,
    "a.md": "\n\n".join,
    "a.html": "<p>".join,
    "a.xlf": xliff,
    "a.po": lambda texts: "".join(f'msgid "{text} {n}"\nmsgstr ""\n' for n, text in enumerate(texts)),
    "a.json": lambda texts: '["' + '","'.join(texts) + '"]',
    "a.srt": lambda texts: "".join(f"{CUE}{text}\n\n" for text in texts),
}


def translated(name, content, translator=None):
    data = content if isinstance(content, bytes) else content.encode()
    return translate_bytes(translator or upper(), data, name)[1].translated


def allow_one_megabyte_more_than(monkeypatch, name, content):
    costs = []
    token = limits.cost_watcher.set(costs.append)
    translated(name, content)
    limits.cost_watcher.reset(token)
    monkeypatch.setattr(limits, "MAX_COST", costs[-1] + limits.MEGABYTE)


@pytest.mark.parametrize("name", FILE_OF)
def test_many_tiny_units_are_refused_where_the_same_words_in_a_few_are_not(name, monkeypatch):
    allow_one_megabyte_more_than(monkeypatch, name, FILE_OF[name](["Go."]))
    assert translated(name, FILE_OF[name](["Go. " * 99 + "Go."] * 10)) == 10
    translator = upper()
    with pytest.raises(ZhuyiError, match=f"^{name} is too much to hold at once.*Split it"):
        translated(name, FILE_OF[name](["Go."] * 1000), translator)
    assert not translator.seen


@pytest.mark.parametrize("name", FILE_OF)
def test_too_many_units_are_refused_before_any_is_read(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 50)
    assert translated(name, FILE_OF[name](["Go."] * 50)) == 50
    monkeypatch.setattr(limits, "MAX_PASSAGE_CHARACTERS", 1)  # which the first one would break
    with pytest.raises(ZhuyiError, match=r"more than 50 paragraphs.*Split it"):
        translated(name, FILE_OF[name](["Go."] * 52))


@pytest.mark.parametrize("name", FILE_OF)
def test_one_huge_unit_is_refused_with_its_place(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PASSAGE_CHARACTERS", 100)
    assert translated(name, FILE_OF[name](["Go on. " * 13 + "Go."] * 3)) == 3
    with pytest.raises(ZhuyiError, match=r"(line|paragraph) \d: more than 100 characters.*Break it up"):
        translated(name, FILE_OF[name](["Go on. " * 15]))


def test_a_paragraph_has_only_so_many_marks(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PASSAGE_MARKS", 20)
    assert translate_html(upper(), "go <b>on</b> " * 10) == "GO <b>ON</b> " * 10
    with pytest.raises(ZhuyiError, match="20 tags and placeholders"):
        translate_html(upper(), "go <b>on</b> " * 11)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.html", "<b>" * 60 + "Go" + "</b>" * 60, "deep nesting"),
        ("a.html", "<p " + " ".join(f"a{n}" for n in range(3000)) + ">", "pieces"),
        ("a.md", "|a" * 50 + "\n" + "|-" * 50 + "\n" + "|\n" * 50, "pieces"),  # short rows are filled up
        ("a.md", "\n" * 5000, r"lines \(5,000 or more\)"),
        # These are not well formed, which only a parser could find: they are refused before one starts.
        ("a.xlf", "<a>" * 2000, r"tags \(2,000 or more\)"),
        ("a.json", "[]," * 5000, "brackets"),
    ],
    ids=lambda value: value[:12],
)
def test_what_has_few_words_counts_too(name, content, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COST", limits.MEGABYTE)
    with pytest.raises(ZhuyiError, match=f"mostly for its {cause}"):
        translated(name, content)


def test_each_file_of_a_folder_is_counted_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COST", limits.MEGABYTE)
    (tmp_path / "in").mkdir()
    for name, count in {"a.md": 120, "b.md": 1000, "c.md": 120}.items():
        (tmp_path / "in" / name).write_text("Go.\n\n" * count)
    results = list(translate_folder(upper(), tmp_path / "in", tmp_path / "out"))
    assert [isinstance(result, FileFailure) for result in results] == [False, True, False]
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["a.md", "c.md"]
