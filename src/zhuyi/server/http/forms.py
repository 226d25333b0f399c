"""The fields of a query string or a form. What is not UTF-8 is refused, never guessed at."""

import sys
from collections.abc import AsyncGenerator
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser

from zhuyi.errors import ZhuyiError

_MOST_FIELDS = 100
_NOT_UTF_8 = "Invalid request: the parameters are not in UTF-8. Encode them so."
_TOO_MANY = f"Invalid request: it has over {_MOST_FIELDS} parameters. Write & in a text as %26."


class Upload(NamedTuple):
    name: str
    data: bytes


Fields = list[tuple[str, str | Upload]]


def url_fields(encoded: bytes) -> Fields:
    """Not by Starlette, which reads unescaped bytes as Latin-1 and so would garble `curl -d q=你好`."""
    try:
        return [
            *parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
        ]
    except UnicodeDecodeError:
        raise ZhuyiError(_NOT_UTF_8) from None
    except ValueError:
        raise ZhuyiError(_TOO_MANY) from None


class _StrictParser(MultiPartParser):
    spool_max_size = 0  # no size moves an upload from memory to disk
    is_complete = False

    def on_part_end(self) -> None:
        self._current_part.data.decode()  # Starlette would fall back to Latin-1
        super().on_part_end()

    def on_end(self) -> None:
        self.is_complete = True


async def multipart_fields(headers: Headers, body: AsyncGenerator[bytes, None]) -> Fields:
    # The body as a whole is bounded, so its parts need not be.
    parser = _StrictParser(
        headers, body, max_files=_MOST_FIELDS, max_fields=_MOST_FIELDS, max_part_size=sys.maxsize
    )
    try:
        form = await parser.parse()
    except UnicodeDecodeError:
        raise ZhuyiError(_NOT_UTF_8) from None
    except MultiPartException as error:
        raise ZhuyiError(f"Invalid request: {error.message} Check the form's boundary and parts.") from None
    fields = [
        (name, value if isinstance(value, str) else Upload(value.filename or "", await value.read()))
        for name, value in form.multi_items()
    ]
    await form.close()
    if not parser.is_complete:
        raise ZhuyiError("Invalid request: the multipart form is cut short. Check its last boundary.")
    return fields
