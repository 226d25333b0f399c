"""The inspector, in a process of its own that starts when first needed.

That keeps torch out of the server: on Windows and Intel Macs its OpenMP runtime can abort a process that
has CTranslate2's loaded, and elsewhere its work would hold up translations.
"""

import importlib.util
import multiprocessing
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, NamedTuple

from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.server.http.replies import Refusal
from zhuyi.server.service.served_models import ServedModels
from zhuyi.server.service.workers import follow_the_server
from zhuyi.text.languages import Language
from zhuyi.text.normalise import normalise


class LivePage(NamedTuple):
    """Where the page asks for new numbers, and with what key."""

    url: str
    api_key: str | None


class Inspector:
    """For one thread at a time."""

    def __init__(self, models: ServedModels) -> None:
        self.is_installed = importlib.util.find_spec("torch") is not None
        self._models = models
        self._process: ProcessPoolExecutor | None = None

    def run(
        self, text: str, source: Language | None, target: Language, page: LivePage | None, **experiment: Any
    ) -> tuple[str, str]:
        """The `page`, or else its numbers as JSON; and the page's Content-Security-Policy.

        `experiment` holds further keywords of `zhuyi.inspect`.
        """
        try:
            require_extra("train", "torch", "The inspector")
        except ZhuyiError as error:
            raise Refusal(403, str(error)) from None  # a feature that is off
        source, target = self._models.choose(self._models.choices(source, target), text)
        model = self._models.model_path(source, target)
        if model is None:
            raise ZhuyiError(
                f"No single model translates {source.name} to {target.name} here, so there is none to look "
                "inside. Choose a pair that one model translates, such as one to or from English."
            )
        if self._process is None:
            self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_the_server)
        try:
            keywords = {"model": model, "source": source, "target": target, **experiment}
            return self._process.submit(_inspect, text, page, **keywords).result()
        except BrokenExecutor:
            self.close()
            raise Refusal(503, "The inspector stopped, perhaps for lack of memory. Try again.", 1) from None

    @staticmethod
    def empty_page(live_url: str) -> tuple[str, str]:
        """For a tab that comes back with no sentence; and the Content-Security-Policy. It needs no torch."""
        from zhuyi.inspection.page import content_security_policy, empty_page

        return empty_page(live_url), content_security_policy()

    def close(self) -> None:
        if self._process:
            self._process.shutdown()
            self._process = None


def _inspect(text: str, page: LivePage | None, **keywords: Any) -> tuple[str, str]:
    from zhuyi.inspection import content_security_policy, inspect

    inspection = inspect(text, **keywords)
    if page and inspection.scored and inspection.translation == normalise(inspection.own_translation):
        # What was clicked is what the model writes anyway. Unforced, it can show what each head does to it.
        del keywords["translation"]
        inspection = inspect(text, **keywords)
    return inspection.html(*page) if page else inspection.to_json(), content_security_policy()
