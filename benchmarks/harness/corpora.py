"""Where the real corpora are. CONTRIBUTING.md lists the files and their publishers."""

import os
from pathlib import Path

DATA = Path(os.environ.get("ZHUYI_TEST_DATA") or Path(__file__).resolve().parents[3] / "shared" / "data")
CATALOGUES = DATA / "catalogues"
NEWS = DATA / "news"
MULTI30K = DATA / "multi30k"
TATOEBA = DATA / "tatoeba"
WMT_SAMPLE = DATA / "wmt14" / "sample"


def news_pairs(source: str, target: str, validation: bool) -> list[tuple[str, str]]:
    """Sources and references. While you change anything, take the validation pairs and not the test sets."""
    file = NEWS / ("valid.tsv" if validation else f"test-{source}-{target}.tsv")
    rows = [line.split("\t") for line in file.read_text("utf-8").rstrip("\n").split("\n")]
    return [(english, chinese) if source == "en" else (chinese, english) for english, chinese in rows]
