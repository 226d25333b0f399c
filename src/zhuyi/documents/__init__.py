"""Translating files so that only their prose changes."""

from zhuyi.documents.draft import DocumentTranslator
from zhuyi.documents.jobs import translate_bytes, translate_file, translate_folder, translate_html
from zhuyi.documents.kinds import EXTENSIONS
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped, FileWarning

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
