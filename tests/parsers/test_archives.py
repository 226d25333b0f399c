import bz2
import gzip
import io
import lzma
import zipfile

import pytest

from zhuyi.errors import ZhuyiError
from zhuyi.parsers.archives import ZipArchive, decompressed
from zhuyi.support import limits

CONTENT = b"".join(b"line %d\n" % number for number in range(5000))


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("member", content)
    return file.getvalue()


def unpack(data):
    if data.startswith(b"PK"):
        return ZipArchive(data, name="packed").read("member")
    return decompressed(io.BytesIO(data), name="packed").read()


every_format = pytest.mark.parametrize("pack", [gzip.compress, lzma.compress, bz2.compress, zipped])


@every_format
def test_content_comes_back(pack):
    assert unpack(pack(CONTENT)) == CONTENT


@every_format
def test_damage_is_reported(pack):
    data = pack(CONTENT)
    for damaged in (data[:-30], data[:100] + bytes(20) + data[120:]):
        with pytest.raises(ZhuyiError, match="packed could not be unpacked"):
            unpack(damaged)


@every_format
def test_expansion_is_bounded(pack, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 10_000)
    assert unpack(pack(CONTENT)) == CONTENT
    with pytest.raises(ZhuyiError, match="expands to more than"):
        unpack(pack(bytes(1_000_000)))


def test_a_member_that_is_missing_or_too_large(monkeypatch):
    archive = ZipArchive(zipped(CONTENT), name="packed")
    with pytest.raises(ZhuyiError, match="has no other"):
        archive.read("other")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ZhuyiError, match="read whole"):
        archive.read("member")
