import gzip
import json
from pathlib import Path

import pytest
from corpus.mock_corpora import mock_corpora
from socks_proxy import socks_proxy
from typer.testing import CliRunner

from zhuyi.cli.data import app
from zhuyi.corpus.readers.reading import read_pairs
from zhuyi.errors import ZhuyiError
from zhuyi.support.notices import recording
from zhuyi.text.languages import Language, parse_language


def run(*arguments, target="zh"):
    return CliRunner().invoke(
        app, [*map(str, arguments), "--from", "en", "--to", target], catch_exceptions=False
    )


def read(path, target="zh"):
    return [pair[:2] for pair in read_pairs(path, Language("en"), parse_language(target))]


@pytest.fixture
def untidy(tmp_path):
    path = tmp_path / "untidy.txt"
    path.write_text('中文;English\n猫;cat\n猫;cat\n;dog\n"是\t的";"Yes; ""do"""\n', encoding="gb18030")
    return path


def test_check_lists_every_pair_whose_numbers_or_placeholders_differ(tmp_path):
    agreeing = [
        "1.5 million came at 3 p.m.\t15:00来了150万人。",
        "Copy %s to %d folders\t向%2$d个文件夹复制%1$s",
        "{n, plural, one {# cat} other {# cats}}\t{n, plural, other {# 只猫}}",
        "Hello, {name}.\t{name}，你好，{name}。",
    ]
    placeholders = ["Hello, {name}.\t你好，{名字}。", "Copy %s to %s\t复制到%s"]
    numbers = [
        f"It weighs {n} kg.\t它重{n + n % 2}{'公里' if n % 2 == 0 else '公斤'}。" for n in range(20, 44)
    ]
    filler = [f"I have {n} cats.\t我有{n}只猫。" for n in range(20, 28)]
    rows = [*agreeing, *placeholders]
    for index, row in enumerate(filler):
        rows += [*numbers[3 * index : 3 * index + 3], row]
    path = tmp_path / "pairs.tsv"
    path.write_text("\n".join(rows), encoding="utf-8")
    report = json.loads(run("check", path, "--json").stdout)
    assert report["kept"] == len(rows)
    assert report["findings"]["placeholders_differ"] == {"count": 2, "removed": False, "lines": [5, 6]}
    assert report["findings"]["numbers_differ"]["lines"] == [rows.index(row) + 1 for row in numbers]
    assert "31-33, 35-37." in run("check", path).stdout


def test_check_reports_with_line_numbers(untidy):
    with recording(quietly=True) as notes:
        result = run("check", untidy)
    assert "4 pairs read, 2 kept." in result.stdout
    assert "Removed 1 pair seen before: line 3." in result.stdout
    assert f"{untidy}: line 1 is a header." in notes
    assert json.loads(run("check", untidy, "--json").stdout)["findings"]["empty"]["lines"] == [4]


@pytest.mark.parametrize("name", ["clean.tsv", "clean.jsonl", "clean.xlsx"])
def test_check_writes_pairs_that_read_back(untidy, name):
    run("check", untidy, "-o", untidy.with_name(name))
    assert read(untidy.with_name(name)) == [("cat", "猫"), ('Yes; "do"', "是 的")]


def test_check_replaces_nothing_unasked_and_never_its_input(untidy):
    output = untidy.with_name("clean.tsv")
    output.write_bytes(b"precious")
    with pytest.raises(ZhuyiError, match="--overwrite"):
        run("check", untidy, "-o", output)
    with pytest.raises(ZhuyiError, match="is the input"):
        run("check", untidy, "-o", untidy, "--overwrite")
    assert output.read_bytes() == b"precious"
    run("check", untidy, "-o", output, "--overwrite")
    assert len(read(output)) == 2


@pytest.fixture
def server(monkeypatch):
    with mock_corpora(monkeypatch) as server:
        yield server


def test_get_prints_data_that_can_be_read_and_downloads_once(server):
    data = run("get", "tatoeba").stdout.strip()
    assert read(data) == [("cat", "猫")]
    assert run("get", "Tatoeba").stdout.strip() == data
    assert server.paths.count("/Tatoeba/cmn-en.txt.zip") == 1


def test_get_multi30k(server, tmp_path):
    parts = run("get", "multi30k", "-o", tmp_path, target="de").stdout.splitlines()
    assert [Path(part).name for part in parts] == ["train", "val", "test2016"]
    assert read(parts[2], "de") == [("/multi30k/test_2016_flickr.en.gz", "/multi30k/test_2016_flickr.de.gz")]


def test_a_large_download_says_its_size_and_arrives_whole(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_MULTI30K_URL", f"{server.url}/large")
    with recording(quietly=True) as notes:
        run("get", "multi30k", "-o", tmp_path, target="de")
    assert notes[:2] == [f"Downloading {server.url}/large/train.en.gz", "It is 2.5 MB."]
    assert gzip.decompress((tmp_path / "train.en.gz").read_bytes()) == bytes(2_500_000)


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ("Short", "cut short"),
        ("Login", "other than an archive"),
        ("Gone", "404"),
        ("Unknown", "It has: Gone, Login, Short, Tatoeba"),
        ("../up", "names no corpus"),
        ("Multi30k", "has no Chinese"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, corpus, message):
    with pytest.raises(ZhuyiError, match=message):
        run("get", corpus, "-o", tmp_path)
    assert not list(tmp_path.iterdir())


TED = {"zh": (16_382, 900), "zh_cn": (402_919, 800), "zh_tw": (404_726, 700)}


@pytest.mark.parametrize(
    ("sizes", "target", "said"),
    [
        (TED, "zh", "Taking en-zh_cn (402,919 pairs). It also has en-zh (16,382 pairs)."),
        (TED, "zh-TW", "Taking en-zh_tw"),
        ({"zh": (90, 9), "zh_CN": (10, 1)}, "zh", "Taking en-zh (90"),
        ({"zh": (90, 9), "zh_CN": (10, 1)}, "zh-Hans", "Taking en-zh_CN"),
        ({"zh": (10, 1), "zhs": ("", 9)}, "zh", "Taking en-zhs."),
        ({"zh": (10, 1), "zh_CN": (90, 9)}, "zh-Hant", "only zh, which may not be in the script of zh-Hant"),
        ({"pt": (90, 9), "pt_br": (10, 1)}, "pt-BR", "Taking en-pt_br"),
        ({"sr": (90, 9), "sr_Latn": (10, 1)}, "sr-Latn", "Taking en-sr_Latn"),
        ({"pes": (10, 1)}, "Persian", "Taking en-pes"),
    ],
)
def test_get_chooses_among_codes_by_script_and_size(server, tmp_path, sizes, target, said):
    server.sizes = {"Tatoeba": sizes}
    with recording(quietly=True) as notes:
        data = run("get", "tatoeba", "-o", tmp_path, target=target).stdout.strip()
    assert said in "\n".join(notes)
    assert read(data, target) == [("cat", "猫")]


def test_get_never_takes_the_other_script(server):
    server.sizes = {"Tatoeba": {"zh_CN": (90, 9)}}
    with pytest.raises(ZhuyiError, match="no tatoeba corpus for English and Traditional Chinese"):
        run("get", "tatoeba", target="zh-Hant")


def test_get_goes_through_a_socks_proxy_and_a_redirect_and_hides_passwords(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ZHUYI_MULTI30K_URL", server.url.replace("//", "//ann:secret@") + "/moved")
    with socks_proxy(monkeypatch, server.server_port) as proxy, recording(quietly=True) as notes:
        run("get", "multi30k", "-o", tmp_path, target="de")
        assert proxy.connections == len(server.paths) == 12
        proxy.refuses = True
        with pytest.raises(ZhuyiError, match="proxy refused"):
            run("get", "multi30k", "-o", tmp_path, target="fr")
    assert "secret" not in str(notes)
