"""The fields of a query string or a form.

Starlette's own parsers read as Latin-1 whatever is unescaped or not UTF-8, which would garble
`curl -d q=你好` without a word, and they write uploads to disk.
"""

from typing import NamedTuple
from urllib.parse import parse_qsl

from python_multipart.multipart import MultipartParser, parse_options_header

from zhuyi.errors import ZhuyiError

_MOST_FIELDS = 100
_NOT_UTF_8 = "Invalid request: the parameters are not in UTF-8. Encode them so."
_TOO_MANY = f"Invalid request: it has over {_MOST_FIELDS} parameters. Write & in a text as %26."
_BROKEN = "Invalid request: the multipart form is broken or cut short. Check its boundary."


class Upload(NamedTuple):
    name: str
    data: bytes


Fields = list[tuple[str, str | Upload]]


def url_fields(encoded: bytes) -> Fields:
    try:
        return [*parse_qsl(encoded.decode(), errors="strict", max_num_fields=_MOST_FIELDS)]
    except UnicodeDecodeError:
        raise ZhuyiError(_NOT_UTF_8) from None
    except ValueError:
        raise ZhuyiError(_TOO_MANY) from None


def multipart_fields(body: bytes, content_type: str) -> Fields:
    try:
        return _Multipart().read(body, parse_options_header(content_type)[1][b"boundary"])
    except UnicodeDecodeError:
        raise ZhuyiError(_NOT_UTF_8) from None
    except (ValueError, KeyError):
        raise ZhuyiError(_BROKEN) from None


class _Multipart:
    """Gathers the pieces that the parser reports."""

    def __init__(self) -> None:
        self._fields: Fields = []
        self._header_name, self._header_value, self._content = bytearray(), bytearray(), bytearray()
        self._disposition = b""
        self._is_complete = False

    def read(self, body: bytes, boundary: bytes) -> Fields:
        MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_part_data": lambda data, start, end: self._content.extend(data[start:end]),
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        ).write(body)
        if not self._is_complete:
            raise ZhuyiError(_BROKEN)
        return self._fields

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._disposition = bytes(self._header_value)
        self._header_name.clear()
        self._header_value.clear()

    def _end_part(self) -> None:
        if len(self._fields) == _MOST_FIELDS:
            raise ZhuyiError(_TOO_MANY)
        options = parse_options_header(self._disposition)[1]
        name = options[b"name"].decode()
        if b"filename" in options:
            upload = Upload(options[b"filename"].decode(errors="replace"), bytes(self._content))
            self._fields.append((name, upload))
        else:
            self._fields.append((name, self._content.decode()))
        self._content.clear()
        self._disposition = b""

    def _end(self) -> None:
        self._is_complete = True
