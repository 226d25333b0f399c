"""What the store's tests ask of it, as a user would."""

from typer.testing import CliRunner

from zhuyi.cli.models import app
from zhuyi.models.store.lookup import BUILTIN, find_models
from zhuyi.support.notices import listening
from zhuyi.text.languages import parse_language

EN_DE = "Helsinki-NLP/opus-mt-en-de"


def choose(source, target, notes=None, **options):
    languages = (code and parse_language(code) for code in (source, target))
    with listening(lambda note: notes is None or notes.append(note.text)):
        models = find_models(None, *languages, **options)
    return ["builtin" if model.path == BUILTIN else model.settings.name for model in models]


def models(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def leftovers(home):
    return [path.name for path in home.glob("models/*") if path.suffix != ".lock"]
