import io

import pytest

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.xml import iter_elements, parse_xml
from zhuyi.support import limits


@pytest.fixture(params=["whole", "streamed"])
def text_of_b(request):
    if request.param == "whole":
        return lambda data: parse_xml(data, name="a.xml").findtext("b")
    return lambda data: "".join(b.text or "" for b in iter_elements(io.BytesIO(data), "b", name="a.xml"))


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("utf-8", "utf-8-sig"),
        ("utf-16", "utf-16"),
        ("gb2312", "gbk"),
        ("utf-16", "utf-8"),
        ("utf-8", "utf-16"),
        ("utf-8", "gbk"),
        ("iso-8859-1", "utf-8"),
    ],
)
def test_the_bytes_count_for_more_than_the_declaration(text_of_b, declared, actual):
    data = f'\n<?xml version="1.0" encoding="{declared}"?><a><b>我是學生 &amp; &#x4EBA;</b></a>'.encode(
        actual
    )
    assert text_of_b(data) == "我是學生 & 人"


@pytest.mark.parametrize("use", ["<b>&e;</b>", '<b title="&e;"/>'])
def test_entities_are_refused(text_of_b, use):
    with pytest.raises(ZhuyiError, match="never expanded"):
        text_of_b(f'<!DOCTYPE a [<!ENTITY e "text">]><a>{use}</a>'.encode())


def test_other_files_are_never_read(text_of_b, tmp_path):
    other = tmp_path / "other.dtd"
    other.write_text('<!ENTITY e "from the other file">', encoding="utf-8")
    for doctype in (f'SYSTEM "{other.as_uri()}"', f'[<!ENTITY e SYSTEM "{other.as_uri()}">]'):
        with pytest.raises(ZhuyiError, match="never expanded"):
            text_of_b(f"<!DOCTYPE a {doctype}><a><b>&e;</b></a>".encode())


@pytest.mark.parametrize("depth", [limits.MAX_DEPTH + 1, 10_000])
def test_deep_nesting_is_refused(text_of_b, depth):
    with pytest.raises(ZhuyiError, match="nested more than"):
        text_of_b(b"<b>" * depth + b"</b>" * depth)


@pytest.mark.parametrize(("data", "line"), [(b"<a>\n<b>x & y</b></a>", 2), (b"<a>\n\n<b>", 3), (b"", 1)])
def test_malformed_xml_names_its_line(text_of_b, data, line):
    with pytest.raises(ZhuyiError, match=f"a.xml, line {line}: not well-formed"):
        text_of_b(data)
