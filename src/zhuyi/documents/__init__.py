"""Translating files so that only their prose changes.

folders.py hands each file to files.py, which looks up its format in formats/table.py. The format's module
cuts the prose into segments/ for the translator, and splices the translations back into the source.
reruns/ keeps what a person has done to an output, and review/ writes what a reviewer is given.
"""

from zhuyi.documents.files import translate_bytes, translate_file, translate_html
from zhuyi.documents.folders import translate_folder
from zhuyi.documents.formats.table import EXTENSIONS
from zhuyi.documents.results import FileFailure, FileResult, FileSkipped, FileWarning, PassageResult
from zhuyi.documents.review.report import review_report
from zhuyi.documents.segments.draft import DocumentTranslator

__all__ = [
    "EXTENSIONS",
    "DocumentTranslator",
    "FileFailure",
    "FileResult",
    "FileSkipped",
    "FileWarning",
    "PassageResult",
    "review_report",
    "translate_bytes",
    "translate_file",
    "translate_folder",
    "translate_html",
]
