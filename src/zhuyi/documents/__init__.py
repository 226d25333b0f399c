"""Translating files so that only their prose changes."""

from zhuyi.documents.formats.table import EXTENSIONS
from zhuyi.documents.jobs import translate_bytes, translate_file, translate_folder, translate_html
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped, FileWarning
from zhuyi.documents.segments.draft import DocumentTranslator

__all__ = [
    "EXTENSIONS",
    "DocumentTranslator",
    "FileFailure",
    "FileResult",
    "FileSkipped",
    "FileWarning",
    "translate_bytes",
    "translate_file",
    "translate_folder",
    "translate_html",
]
