"""The models that a server was started with, and the languages that they give. Requests choose only by
language among these, so none can name a path or start a download."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from zhuyi.config import DecodingOptions
from zhuyi.engines.protocol import Engine
from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction, language_pairs
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.catalogue import ENGLISH, best_model, installed_models
from zhuyi.models.store.lookup import BUILTIN, find_model
from zhuyi.server.http.replies import Refusal
from zhuyi.server.service.detection import detect
from zhuyi.server.service.shared_engine import SharedEngine
from zhuyi.text.languages import Language, find_language
from zhuyi.translation import Translator
from zhuyi.translation.one_way import OneWayModel
from zhuyi.translation.routing import LanguagePair, Router

_CHINESE = (Language("zh", "Hans"), Language("zh", "Hant"))
# Codes only: to look up a language's name is to load hundreds of locales, at any client's whim.
_CODE = re.compile(r"[a-z]{2,3}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?", re.ASCII | re.IGNORECASE)
_log = logging.getLogger("zhuyi")


class ServedModels(Router):
    """With no `models`, the installed ones and the built-in one. Of named models, the earlier wins.

    It routes to a router for each model, so that opening one holds up no other.
    """

    _chooses_models = False  # so it hints at no better model: the server does that once, when it starts

    def __init__(
        self,
        models: Sequence[str],
        open_engine: Callable[[ModelFolder], Engine],
        threads: int,
        decoding: DecodingOptions | None = None,
    ) -> None:
        self._named = [find_model(model) for model in models] or [ModelFolder(BUILTIN)]
        self._installed = [] if models else installed_models()
        self._decoding = decoding or {}
        self._shared: list[SharedEngine] = []

        def open_shared(model: ModelFolder) -> Engine:
            self._shared.append(shared := SharedEngine(open_engine(model), threads))
            return shared

        self.models = [*self._named, *self._installed]
        self._routers = {model.path: Router(model.path, None, None, open_shared) for model in self.models}
        self._direct: dict[Language, dict[Language, None]] = {}  # sets that keep their order
        for model in self.models:
            for read, written in language_pairs(model.settings):
                for source, target in product(_spellings(read), _spellings(written)):
                    self._direct.setdefault(source, {})[target] = None
        self.sources = list(self._direct)
        targets = (target for source in self.sources for target in self._direct[source])
        self.languages = list(dict.fromkeys([*self.sources, *targets]))
        self.language = lru_cache(maxsize=256)(self._language)
        self.model_path = cache(self._model_path)
        # Installed models may be many, and are opened when first needed; a named one must fail now.
        for model in self._named:
            router = self._routers[model.path]
            source, target = router.pairs[0]
            Translator(router, source, target).with_options(**self._decoding).translate("Hello.")

    def _language(self, code: str) -> Language:
        """The served language that a client means by `code`: `pt` serves `pt-BR`, and `zh-Hans` is `zh`."""
        asked = find_language(code) if _CODE.fullmatch(code) else None
        fitting = [
            offered
            for offered in self.languages
            if asked
            and offered.code == asked.code
            and (not asked.script or offered.usual_script == asked.script)
        ]
        if asked is None or not fitting:
            raise ZhuyiError(f"{code[:50]} is not supported. /languages lists the languages of this server.")
        return max(
            fitting,
            key=lambda offered: (offered.usual_script == asked.usual_script, offered.region == asked.region),
        )

    def direct_pairs(self) -> Iterator[LanguagePair]:
        """Those that one model translates."""
        return ((source, target) for source, targets in self._direct.items() for target in targets)

    def targets(self, source: Language) -> list[Language]:
        """Directly, through English, or by changing the script of Chinese."""
        targets = list(self._direct.get(source, ()))
        if ENGLISH in targets:
            targets += (target for target in self._direct.get(ENGLISH, ()) if target.code != source.code)
        if source in _CHINESE:
            targets += (script for script in _CHINESE if script != source)
        return list(dict.fromkeys(targets))

    def sources_for(self, target: Language) -> list[Language]:
        """The other languages that can be translated into `target`."""
        others = (source for source in self.sources if source.code != target.code)
        return [source for source in others if target in self.targets(source)]

    def choices(self, source: Language | None, target: Language | None) -> list[LanguagePair]:
        """The directions that a text may take, where a client names its `source` or leaves it open."""
        assert target
        if source and source != target and target not in self.targets(source):
            raise ZhuyiError(
                f"{target.name} ({target}) is not available as a target language from {source.name} "
                f"({source}). /languages lists each language's targets."
            )
        sources = [source] if source else self.sources_for(target)
        if not sources:
            raise ZhuyiError(f"No model of this server translates into {target.name}. See /languages.")
        return [(each, target) for each in sources]

    def choose(self, choices: list[LanguagePair], text: str) -> LanguagePair:
        return detect(text, [source for source, _ in choices]), choices[0][1]

    def needs_no_model(self, source: Language, target: Language) -> bool:
        is_same = source == target or (source in _CHINESE and target in _CHINESE)
        return is_same and target not in self._direct.get(source, ())

    def _model_path(self, source: Language, target: Language) -> Path | None:
        """The one model that translates this way, if one does."""
        if target not in self._direct.get(source, ()):
            return None
        named = (model for model in self._named if find_direction(model.settings, source, target))
        return (best_model(self._installed, source, target) or next(named)).path

    def route(self, source: Language, target: Language) -> tuple[OneWayModel, ...]:
        """It may have to open a model, so it belongs on a worker's thread."""
        if (path := self.model_path(source, target)) is None:
            return *self.route(source, ENGLISH), *self.route(ENGLISH, target)
        try:
            return self._routers[path].route(source, target)
        except ZhuyiError as error:  # it names the server's own files, and is no fault of the client's
            _log.error("%s", error)
            message = f"The {source} to {target} model could not be opened. The server's log says why."
            raise Refusal(500, message) from None

    def translator(self, source: Language | None, target: Language) -> Translator:
        return Translator(self, source, target).with_options(**self._decoding)

    def close(self) -> None:
        for engine in self._shared:
            engine.close()


def _spellings(language: Language) -> Sequence[Language]:
    """A model for either Chinese script serves both, by conversion."""
    return _CHINESE if language.code == "zh" else (language,)
