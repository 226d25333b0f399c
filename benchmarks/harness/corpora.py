"""Where the real corpora are. CONTRIBUTING.md lists the files and their publishers."""

import os
from pathlib import Path

DATA = Path(os.environ.get("ZHUYI_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
CATALOGUES = DATA / "catalogues"
NEWS = DATA / "news"
MULTI30K = DATA / "multi30k"
TATOEBA = DATA / "tatoeba"
WMT_SAMPLE = DATA / "wmt14" / "sample"
