import os

from documents.stand_ins import upper, write_tree

from zhuyi.documents import FileFailure, FileResult, FileSkipped, translate_folder


def test_a_folder_is_mirrored(tmp_path):
    template = 'msgid "one"\nmsgstr ""\n'
    write_tree(
        tmp_path, {"a.MD": "one", "bad.json": "{", "logo.png": "", ".git/b.txt": "", "sub/c.pot": template}
    )

    def outcomes(**options):
        return {
            each.source.name: type(each)
            for each in translate_folder(upper(), tmp_path, tmp_path / "de", **options)
        }

    first = outcomes()
    assert first == {
        "a.MD": FileResult,
        "c.pot": FileResult,
        "bad.json": FileFailure,
        "logo.png": FileSkipped,
        ".git": FileSkipped,
    }
    assert outcomes() == first | {"a.MD": FileSkipped}
    os.utime(tmp_path / "de" / "a.MD", (0, 0))
    assert outcomes() == first | {"a.MD": FileSkipped}
    (tmp_path / "de" / ".a.MD.zhuyi").unlink()  # without a record, the times decide
    assert outcomes() == first | {"a.MD": FileFailure}
    assert outcomes(overwrite=True) == first
    written = sorted(path.relative_to(tmp_path).as_posix() for path in (tmp_path / "de").rglob("[!.]*.*"))
    assert written == ["de/a.MD", "de/logo.png", "de/sub/c.po"]


def test_a_copy_follows_its_source_unless_a_person_has_replaced_it(tmp_path):
    for version in ("one", "two"):
        write_tree(tmp_path, {"en/img/a.png": version, "en/b.svg": version})
        list(translate_folder(upper(), tmp_path / "en", tmp_path / "de", overwrite=True))
        if version == "one":
            write_tree(tmp_path, {"de/b.svg": "German"})
    assert [(tmp_path / "de" / name).read_text() for name in ("img/a.png", "b.svg")] == ["two", "German"]


def test_a_sites_tooling_is_not_translated(tmp_path):
    write_tree(tmp_path, {"en/package.json": '{"name": "site"}', "en/node_modules/a/README.md": "one"})
    write_tree(tmp_path, {"en/robots.txt": "User-agent: *", "en/mkdocs.yml": "site_name: My site"})
    outcomes = translate_folder(upper(), tmp_path / "en", tmp_path / "de")
    assert list(map(type, outcomes)) == [FileSkipped] * 4


def test_no_input_in_a_folder_is_written_over(tmp_path):
    write_tree(tmp_path, {"en/a.txt": "outer", "en/en/a.txt": "inner"})
    outcomes = list(translate_folder(upper(), tmp_path / "en", tmp_path, overwrite=True))
    assert list(map(type, outcomes)) == [FileResult, FileFailure]
    assert (tmp_path / "en" / "a.txt").read_bytes() == b"outer"
