"""The manual's examples run, and what it names exists: pages, headings, commands, options, settings, files.

A page's ```python blocks run in order, in one namespace, in a folder that holds the files of `reader_folder`.
A fragment that cannot run goes in a ```py block.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import TINY, toy_pairs, write_pairs
from typer.main import get_command

import zhuyi
import zhuyi.cli
from zhuyi.config import Architecture, Recipe

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "zhuyi"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])

# Options in the prose that belong to another program, or are examples of text.
FOREIGN_OPTIONS = {"--force", "--max-restarts", "--mixed", "--tries", "--use-fuzzy"}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def tokens(page):
    for block in MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8")):
        yield block
        yield from block.children or ()


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def code_spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def shell_lines(page):
    """Each as a list of words. A quoted argument may span lines."""
    for block in blocks(page, "sh", ""):
        for line in re.findall(r"""(?:'[^']*'|"[^"]*"|#.*|.)+""", block.replace("\\\n", " ")):
            yield shlex.split(line, comments=True)


@pytest.fixture(scope="module")
def train_briefly():
    train = zhuyi.train

    def briefly(*data, time=None, steps=None, settings=None, **options):
        return train(*data, steps=2, settings=TINY | (settings or {}), **options | {"overwrite": True})

    return briefly


@pytest.fixture(scope="module")
def reader_folder(tmp_path_factory, train_briefly):
    """The files that the examples suppose their reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    pairs = toy_pairs(105)
    write_pairs(folder / "pairs.tsv", pairs[:100])
    write_pairs(folder / "test.tsv", pairs[100:])
    train_briefly(folder / "pairs.tsv", source="en", target="de", output=folder / "my-model")
    (folder / "docs").mkdir()
    for guide in (folder / "guide.md", folder / "docs" / "guide.md"):
        guide.write_text("# Good morning\n\nI am a **student**.\n", "utf-8")
    return folder


@each([page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, reader_folder, train_briefly, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(reader_folder, tmp_path / "reader"))
    monkeypatch.setattr(zhuyi, "train", train_briefly)
    namespace = {}
    for token in tokens(page):
        if token.type == "fence" and token.info == "python":
            blank_lines = "\n" * (token.map[0] + 1)  # so that a traceback names the page's own line
            exec(compile(blank_lines + token.content, page, "exec"), namespace)


@each(PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not link.startswith("http"):
            path, _, anchor = MarkdownIt().normalizeLinkText(link).partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


def anchors(page):
    """As GitHub makes them."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8").lower())
    return [
        re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in re.findall(r"(?m)^#+ (.*)", prose)
    ]


def options_by_command(command, words=()):
    found = {words: {name for option in command.params for name in (*option.opts, *option.secondary_opts)}}
    for name, child in getattr(command, "commands", {}).items():
        found |= options_by_command(child, (*words, name))
    return found


@each(PAGES)
def test_the_commands_and_options_exist(page):
    commands = options_by_command(get_command(zhuyi.cli.make_app()))
    spans = [span.split() for span in code_spans(page)]
    for words in [*shell_lines(page), *spans]:
        if "zhuyi" in words[:-1]:
            words = tuple(words[words.index("zhuyi") + 1 :])
            command = words[:2] if words[:2] in commands else words[:1]
            assert command in commands, words
            assert options_in(words) <= commands[command] | {"--help"}, words
    known = set().union(*commands.values(), FOREIGN_OPTIONS)
    for words in spans:
        if words[0].startswith("--"):
            assert options_in(words) <= known, words


def options_in(words):
    return {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}


@each(PAGES)
def test_the_source_files_exist(page):
    """A path may begin at the root or at any folder of the package, as `nn/layers.py` and `layers.py` do."""
    words = [word for line in shell_lines(page) for word in line if "/" in word] + code_spans(page)
    for word in words:
        is_ours = re.fullmatch(r"(src|tests|benchmarks|experiments|recipes|docs)/[\w./-]+", word)
        if is_ours or re.fullmatch(r"[\w/]+\.py", word):
            assert (ROOT / word).exists() or any(PACKAGE.rglob(word)), word


def test_the_map_has_every_package_and_no_other():
    (listing,) = blocks(ROOT / "CONTRIBUTING.md", "text")
    mapped, package = set(), ""
    for indent, name in re.findall(r"(?m)^( *)(\w+)/ ", listing):
        package = package if indent else name
        mapped.add(f"{package}/{name}" if indent else name)
    inits = [*PACKAGE.glob("*/__init__.py"), *PACKAGE.glob("*/*/__init__.py")]
    assert mapped == {init.parent.relative_to(PACKAGE).as_posix() for init in inits}


def test_the_pages_that_the_source_names_exist():
    for file in PACKAGE.rglob("*.py"):
        for page in re.findall(r"docs/[\w/.-]+\.md", file.read_text("utf-8")):
            assert (ROOT / page).exists(), f"{file} names {page}"


def test_every_setting_is_described():
    derived = {"source_vocab_size", "target_vocab_size", "encoder"}
    settings = {*Architecture.__struct_fields__, *Recipe.__struct_fields__, "beam", "length_penalty"}
    first_cells = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "settings.md").read_text("utf-8"))
    assert set(re.findall(r"\w+", " ".join(first_cells))) == settings - derived


@each([page for page in PAGES if page.name.endswith(".zh.md")])
def test_a_chinese_page_has_the_same_code(page):
    english = page.with_name(page.name.replace(".zh", ""))
    assert blocks(page, "python") == blocks(english, "python") != []
    assert list(shell_lines(page)) == list(shell_lines(english))
