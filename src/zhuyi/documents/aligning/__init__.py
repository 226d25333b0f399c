"""Making a memory from documents and their translations.

job.py lists the stages. pairing_files.py matches two folders, reading.py finds each file's paragraphs or
messages, and sentences.py cuts them. aligner.py pairs the sentences: search.py finds the path that has the
most evidence.py, chiefly from words.py. Then units.py matches the marks inside each pair.
"""

from zhuyi.documents.aligning.job import align
from zhuyi.documents.aligning.results import Alignment, Unpaired

__all__ = ["Alignment", "Unpaired", "align"]
