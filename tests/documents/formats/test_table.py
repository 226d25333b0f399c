import sys
from types import SimpleNamespace

import pytest
from documents.stand_ins import upper

from zhuyi.documents import translate_file
from zhuyi.documents.formats import table
from zhuyi.documents.segments.pieces import concatenate
from zhuyi.documents.segments.tokens import Words
from zhuyi.errors import ZhuyiError
from zhuyi.text.encoding import decode


def read_setting(data, draft):
    source = decode(data, name=draft.name, encoding=draft.encoding)
    key, equals, value = source.text.partition("=")
    return draft.writer(source, concatenate([key, equals, draft.prose([Words(value)], 1).piece(str)]))


def test_a_format_is_one_module_and_one_row(tmp_path, monkeypatch):
    source, output = tmp_path / "en.ini", tmp_path / "de.ini"
    source.write_bytes(b"title=Open the door")
    with pytest.raises(ZhuyiError, match="can't be translated"):
        translate_file(upper(), source, output)
    monkeypatch.setitem(sys.modules, "zhuyi.documents.formats.ini", SimpleNamespace(read=read_setting))
    monkeypatch.setattr(table, "FORMATS", (*table.FORMATS, table.Format("ini", (".ini",))))
    translate_file(upper(), source, output)
    assert output.read_bytes() == b"title=OPEN THE DOOR"
