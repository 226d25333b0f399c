"""From the languages asked for, or the text itself, to the models that will translate it."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from zhuyi.engines.protocol import Engine
from zhuyi.errors import ZhuyiError
from zhuyi.models.directions import find_direction, language_pairs
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.lookup import BUILTIN, find_models
from zhuyi.support.files import PathLike
from zhuyi.support.forks import after_fork, in_forked_children
from zhuyi.support.notices import notify
from zhuyi.text.detection import likeliest_languages
from zhuyi.text.languages import Language
from zhuyi.translation.one_way import OneWayModel

LanguagePair = tuple[Language, Language]

_ENGLISH = Language("en")
# A pool sends its workers the translator along with every task. Each keeps the engines that it used last.
_MOST_KEPT_ENGINES = 4
_kept_engines: dict[object, Engine] = {}
in_forked_children(_kept_engines.clear)


class Router:
    """Holds the opened models, which all the views of one translator share."""

    def __init__(
        self,
        model: PathLike | None,
        source: Language | None,
        target: Language | None,
        open_engine: Callable[[ModelFolder], Engine],
    ) -> None:
        self._chooses_models = model is None
        self.models = find_models(model, source, target)
        self._open_engine = open_engine
        self._forget_engines()
        after_fork(self._forget_engines)
        self._has_hinted = self._was_sent = False
        self._through_english = (source, target) if len(self.models) == 2 and source and target else None

    @property
    def pairs(self) -> list[LanguagePair]:
        """All that are offered. A multilingual model has tens of thousands."""
        return [self._through_english] if self._through_english else language_pairs(self.models[0].settings)

    def _forget_engines(self) -> None:
        self._engines: dict[Path, Engine] = {}
        self._routes: dict[LanguagePair, tuple[OneWayModel, ...]] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """For another process, which opens the models again from their folders."""
        paths = [model.path.resolve() for model in self.models]
        return vars(self) | {"models": paths, "_engines": None, "_routes": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, models=list(map(ModelFolder, state["models"])), _was_sent=True)
        self._forget_engines()
        after_fork(self._forget_engines)

    def choices(self, source: Language | None, target: Language | None) -> list[LanguagePair]:
        """The directions that fit what was asked for, in the asker's own spelling of the languages."""
        offered = (
            self.pairs if self._through_english else language_pairs(self.models[0].settings, source, target)
        )
        fitting = [
            (source or read, target or written)
            for read, written in offered
            if (source or read).code == read.code and (target or written).code == written.code
        ]
        if not fitting:
            asked = [f"{word} {side.name}" for word, side in (("from", source), ("to", target)) if side]
            raise ZhuyiError(
                f"{self.name} does not translate {' '.join(asked)}. It offers {self._offer()}. "
                "Choose one of those, or leave out -m to have a model found."
            )
        if target is None:
            usual = self.models[0].settings.default_target
            fitting = [pair for pair in fitting if pair[1].code == usual] or fitting
        # Of several scripts or regions for one pair of languages, the model's first is its default.
        first: dict[tuple[str, str], LanguagePair] = {}
        for pair in fitting:
            first.setdefault((pair[0].code, pair[1].code), pair)
        return list(first.values())

    def _offer(self) -> str:
        return _listed(self.pairs) if self._through_english else _offer_of(self.models[0])

    def choose(self, choices: list[LanguagePair], text: str) -> LanguagePair:
        sources = list(dict.fromkeys(source for source, _ in choices))
        if len(sources) > 1:
            sources = likeliest_languages(text, sources)
        choices = [pair for pair in choices if pair[0] in sources]
        if len(choices) > 1:
            option = "--to" if len(sources) == 1 else "--from and --to"
            raise ZhuyiError(f"{self.name} translates {_listed(choices)}. Say which with {option}.")
        return choices[0]

    @property
    def name(self) -> str:
        return " + ".join("builtin" if each.path == BUILTIN else each.settings.name for each in self.models)

    def route(self, source: Language, target: Language) -> tuple[OneWayModel, ...]:
        """One, or two where the way leads through English."""
        with self._lock:
            if (source, target) not in self._routes:
                models = self.models
                if self._chooses_models and models[0].path == BUILTIN:  # a pulled model may take over
                    models = find_models(None, source, target, download=False)
                stops = [source, target] if len(models) == 1 else [source, _ENGLISH, target]
                self._routes[source, target] = tuple(map(self._open, models, stops, stops[1:]))
            return self._routes[source, target]

    def _open(self, model: ModelFolder, source: Language, target: Language) -> OneWayModel:
        direction = find_direction(model.settings, source, target)
        if direction is None:
            raise ZhuyiError(
                f"{model.settings.name} does not translate {source} to {target}. "
                f"It offers {_offer_of(model)}."
            )
        if model.path not in self._engines:
            opener = self._kept_engine if self._was_sent else self._open_engine
            self._engines[model.path] = opener(model)
        return OneWayModel(model, self._engines[model.path], direction, source, target)

    def _kept_engine(self, model: ModelFolder) -> Engine:
        key = model.weights_hash(), model.settings, repr(self._open_engine)
        engine = _kept_engines.pop(key, None) or self._open_engine(model)
        _kept_engines[key] = engine
        for oldest in list(_kept_engines)[:-_MOST_KEPT_ENGINES]:
            _kept_engines.pop(oldest, None)
        return engine

    def hint_at_better_model(self, used: OneWayModel, /) -> None:
        """Said once, when the built-in model is given work beyond it."""
        if used.model.path == BUILTIN and self._chooses_models and not self._has_hinted:
            self._has_hinted = True
            notify(
                "The built-in model is unsure of this text. "
                f"For a larger model, run: zhuyi models pull {used.source.code}-{used.target.code}"
            )


def _offer_of(model: ModelFolder) -> str:
    if model.settings.is_multilingual:
        return "the languages that `zhuyi models info` lists for it"
    return _listed(language_pairs(model.settings))


def _listed(pairs: list[LanguagePair]) -> str:
    more = f" and {len(pairs) - 8:,} more" if len(pairs) > 8 else ""
    return ", ".join(f"{source} to {target}" for source, target in pairs[:8]) + more
