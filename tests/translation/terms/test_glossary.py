"""Finding terms in a text."""

import pytest

from zhuyi.corpus.readers.terms import read_terms
from zhuyi.errors import ZhuyiError
from zhuyi.text.languages import parse_language
from zhuyi.translation.terms.glossary import Glossary


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Open the user account now", [("user account", "Benutzerkonto")]),
        ("Users and ACCOUNTS", [("Users", "Nutzer"), ("ACCOUNTS", "Konto")]),
        ("The accountant's username", []),
        ("Two batteries, the user's boxes", [("batteries", "Akku"), ("user", "Nutzer"), ("boxes", "Kiste")]),
        ("Is his news new?", [("new", "neu")]),
        ("Tell us about the US", [("US", "USA")]),
        ("Try zhuyi", [("zhuyi", "zhuyi")]),
        ("Fast cars", [("Fast", "Schnell")]),
        ("这是電腦桌", [("電腦", "computer")]),
    ],
)
def test_how_terms_match(text, found):
    entries = {"user": "Nutzer", "account": "Konto", "user account": "Benutzerkonto", "battery": "Akku"}
    entries |= {"box": "Kiste", "US": "USA", "Zhuyi": "Zhuyi", "fast": "schnell", "电脑": "computer"}
    entries |= {"Hi": "Servus", "new": "neu"}
    terms = Glossary(entries.items()).find(text, parse_language("en"))
    assert [(text[term.start : term.end], term.translation) for term in terms] == found


def test_a_list_of_terms_and_statuses_is_no_glossary(tmp_path):
    file, languages = tmp_path / "terms.csv", [parse_language("en"), parse_language("zh")]
    file.write_text("zh,Status\n电脑,forbidden\n", "utf-8")
    with pytest.raises(ZhuyiError, match="no translations"):
        list(read_terms(file, *languages))
    file.write_text("en,zh,Status\n,电脑,forbidden\n", "utf-8")
    assert list(read_terms(file, *languages)) == [("", "电脑", True)]
