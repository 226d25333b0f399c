"""Finding terms in a text."""

import pytest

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
