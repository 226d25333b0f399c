"""Which of OPUS-MT's models translate a pair of languages, and installing them."""

from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.checkpoint import LacksPieces
from zhuyi.models.importers.families import files_of
from zhuyi.models.store import hub
from zhuyi.models.store.catalogue import ENGLISH, best_model, installed_paths, is_general
from zhuyi.models.store.installer import install_from_hub, is_whole
from zhuyi.support.notices import notify
from zhuyi.support.shell import command_line
from zhuyi.text.languages import Language, find_language

PUBLISHER = "Helsinki-NLP"

# Large pairs that OPUS-MT publishes under another name, or only within a family's model.
_OTHER_NAMES = {
    ("en", "ja"): "opus-tatoeba-en-ja",
    ("en", "pl"): "opus-mt-en-zlw",
    ("pt", "en"): "opus-mt-ROMANCE-en",
    ("ro", "en"): "opus-mt-ROMANCE-en",
}


def parse_pair(text: str) -> tuple[Language, Language] | None:
    """`en-zh`, `zh-TW-en`, `English-German`. A tag has hyphens of its own, so each hyphen is tried."""
    parts = text.split("-")
    cuts = sorted(range(1, len(parts)), key=lambda cut: not parts[cut].islower())  # en-GB-de: GB is a region
    for cut in cuts:
        source, target = find_language("-".join(parts[:cut])), find_language("-".join(parts[cut:]))
        if source and target:
            return source, target
    return None


def _repositories(source: Language, target: Language) -> list[str]:
    pair = f"{source.code}-{target.code}"
    names = [f"opus-mt-{pair}", f"opus-mt-tc-big-{pair}", _OTHER_NAMES.get((source.code, target.code))]
    return [f"{PUBLISHER}/{name}" for name in names if name]


def install_pair(source: Language, target: Language) -> list[ModelFolder]:
    """Install the model for this direction or, if there is none, the two that lead through English."""
    if source.code == target.code:
        raise ZhuyiError(f"--from and --to are both {source.name}. Give two different languages.")
    refused: set[str] = set()
    while True:
        try:
            return _install_route(source, target, refused)
        except LacksPieces as error:
            notify(f"Passing over {error.origin}: {error.cause}.")
            refused.add(error.origin)


def _install_route(source: Language, target: Language, refused: set[str]) -> list[ModelFolder]:
    whole = map(ModelFolder, filter(is_whole, installed_paths()))
    dedicated = [model for model in whole if not (is_general(model) or model.settings.is_multilingual)]
    absences: list[hub.NotServed] = []

    def locate(read: Language, written: Language) -> ModelFolder | str | None:
        """An installed model, or the id of one that can be downloaded."""
        if model := best_model(dedicated, read, written):
            return model
        for name in _repositories(read, written):
            try:
                if name not in refused and (hub.cached(name, files_of) or hub.look_up(name)):
                    return name
            except hub.NotServed as absence:
                absences.append(absence)
        return None

    routes = [[(source, target)]]
    if ENGLISH.code not in (source.code, target.code):
        routes.append([(source, ENGLISH), (ENGLISH, target)])
    for route in routes:
        # Both models are found before either is downloaded, since one alone is of no use.
        found = [model for pair in route if (model := locate(*pair))]
        if len(found) == len(route):
            return [_installed(model, *pair) for model, pair in zip(found, route, strict=True)]
    asked = f"{source.name} to {target.name}"
    if all(absence.certain for absence in absences):
        ways = ", directly or through English" if len(routes) > 1 else ""
        raise ZhuyiError(
            f"OPUS-MT has no model of its own for {asked}{ways}. Name one that covers the pair with -m, "
            "such as a model for the language's family, or make one with: zhuyi train"
        )
    raise ZhuyiError(
        f"Could not download a model for {asked}: {hub.server_name()} answered 404 when asked for "
        f"{_repositories(source, target)[0]} and its alternatives, and may not carry them. {hub.OTHER_ROUTES}"
    )


def _installed(found: ModelFolder | str, source: Language, target: Language) -> ModelFolder:
    model = install_from_hub(found, (source, target)) if isinstance(found, str) else found
    if find_direction(model.settings, source, target) is None:
        raise ZhuyiError(
            f"{model.settings.name} is installed, but does not translate {source} to {target}. "
            f"To see what it does, run: zhuyi models info {command_line(model.settings.name)}"
        )
    return model
