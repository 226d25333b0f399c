"""Bounds on what is read, set well above real use. docs/reference/limits.md lists them."""

from zhuyi.errors import ZhuyiError

MEGABYTE = 1_000_000

MAX_FILE_BYTES = 500 * MEGABYTE  # for formats that are read whole; those that stream have no bound
MAX_LINE_CHARACTERS = 10_000_000
MAX_DEPTH = 200
MAX_ARCHIVE_MEMBERS = 50_000
MAX_SHEET_CELLS = 50_000_000

# Prose shrinks about 5 times and repetitive XML about 50. Small archives may expand as they like.
MAX_EXPANSION_RATIO = 200
FREE_EXPANSION_BYTES = 100 * MEGABYTE


def check_file_size(size: int, name: str) -> None:
    """Refuse a file too large to be held in memory."""
    if size > MAX_FILE_BYTES:
        raise ZhuyiError(
            f"{name} is larger than {MAX_FILE_BYTES // MEGABYTE:,} MB, the limit for a format that is "
            "read whole. Split it into smaller files."
        )


def check_line_size(length: int, name: str, line: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise ZhuyiError(
            f"{name}, line {line}: longer than {MAX_LINE_CHARACTERS:,} characters, the limit for one line. "
            "Check that this is the right file, or break the line up."
        )


def check_depth(depth: int, name: str, line: int | None = None) -> None:
    if depth > MAX_DEPTH:
        place = f"{name}, line {line}" if line else name
        raise ZhuyiError(
            f"{place}: nested more than {MAX_DEPTH} levels deep, which is the limit. "
            "Look for elements or brackets that are never closed."
        )


def check_expansion(packed: int, unpacked: int, name: str) -> None:
    """Refuse an archive of `packed` bytes that has grown, or would grow, to `unpacked`."""
    if unpacked > max(FREE_EXPANSION_BYTES, packed * MAX_EXPANSION_RATIO):
        raise ZhuyiError(
            f"{name} expands to more than {MAX_EXPANSION_RATIO} times its size, the limit for an archive. "
            "If you trust it, unpack it yourself."
        )
