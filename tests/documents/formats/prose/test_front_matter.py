import tomllib

import pytest
import yaml
from documents.stand_ins import HOSTILE, Rewriter, translate, upper, warnings_of, writing

SPELLINGS = [
    "A dog",
    "A dog  # why",
    "'A dog'",
    '"A \\x64og"',
    "A\n  dog",
    ">-\n  A\n  dog",
    "|\n  A dog\n",
    "&a A dog",
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_title_and_description_are_translated(spelling, newline):
    settings = f"tags: [狗, 🐕]\ntitle: {spelling}\nseo:\n  title: Keep\ndescription: Old.\nslug: a dog\n"
    page = f"---\n{settings}---\nText\n".replace("\n", newline)
    assert translate(Rewriter(), page, "a.md") == page
    _, new, body = translate(upper(), page, "a.md").split("---")
    assert yaml.safe_load(new) == yaml.safe_load(settings) | {"title": "A DOG", "description": "OLD."}
    assert body.strip() == "TEXT"


@pytest.mark.parametrize("text", [*HOSTILE, "no", "1.5e3", "a: b", "a #b", "*a", "你好：世界"])
def test_model_output_stays_a_string(text):
    assert yaml.safe_load(translate(writing(text), "---\ntitle: Dog\n---\n", "a.md")[4:-4]) == {"title": text}
    assert tomllib.loads(translate(writing(text), "+++\ntitle = 'Dog'\n+++\n", "a.md")[4:-4]) == {
        "title": text
    }


def test_toml():
    page = '+++\nx = """\ntitle = "No"\n"""\ntitle = {}\n[menu]\ntitle = "Keep"\n+++\n'
    assert translate(upper(), page.format("'''\nA dog'''"), "a.md") == page.format('"A DOG"')


def test_what_is_no_text_stays():
    page = "---\na: &a Dog\ntitle: *a\ndescription: true\nsubtitle: [a b]\nlinkTitle:\n---\n"
    assert translate(upper(), page, "a.md") == page


def test_faulty_front_matter_is_reported():
    assert warnings_of(upper(), "---\ntitle: a: b\n---\n", "a.md") == [("malformed", 1)]
