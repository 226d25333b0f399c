"""The inspector, in a process of its own that starts when first needed.

That keeps torch out of the server: on Windows and Intel Macs its OpenMP runtime can abort a process that
has CTranslate2's loaded, and elsewhere its work would hold up translations.
"""

import importlib.util
import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path

from zhuyi.errors import ZhuyiError, require_extra
from zhuyi.server.http.replies import Refusal
from zhuyi.server.protocols.libretranslate.schemas import InspectParameters
from zhuyi.server.service.detection import detect
from zhuyi.server.service.served_models import Catalog
from zhuyi.text.languages import Language


class Inspector:
    """For one thread at a time."""

    def __init__(self, catalog: Catalog) -> None:
        self.is_installed = importlib.util.find_spec("torch") is not None
        self._catalog = catalog
        self._process: ProcessPoolExecutor | None = None

    def run(self, asked: InspectParameters, live_url: str | None) -> tuple[str, str]:
        """With `live_url` the page and its Content-Security-Policy; without, the numbers as JSON."""
        try:
            require_extra("train", "torch", "The inspector")
        except ZhuyiError as error:
            raise Refusal(403, str(error)) from None  # LibreTranslate's status for a feature that is off
        catalog = self._catalog
        target = catalog.language(asked.target)
        source = detect(asked.q, catalog.candidates(asked.source, target))
        catalog.check_pair(source, target)
        model = catalog.model_path(source, target)
        if model is None:
            raise ZhuyiError(
                f"No single model translates {source.name} to {target.name} here, so there is none to look "
                "inside. Choose a pair that one model translates, such as one to or from English."
            )
        if self._process is None:
            self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_the_server)
        try:
            return self._process.submit(_inspect, model, source, target, asked, live_url).result()
        except BrokenExecutor:
            self.close()
            raise Refusal(503, "The inspector stopped, perhaps for lack of memory. Try again.", 1) from None

    def close(self) -> None:
        if self._process:
            self._process.shutdown()
            self._process = None


def _follow_the_server() -> None:
    """A signal to stop may reach both processes. This one ends when the server does, and no sooner."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)

    def leave_with_the_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(1)

    threading.Thread(target=leave_with_the_server, daemon=True).start()


def _inspect(
    model: Path, source: Language, target: Language, asked: InspectParameters, live_url: str | None
) -> tuple[str, str]:
    from zhuyi.inspection import content_security_policy, inspect

    inspection = inspect(
        asked.q,
        model=model,
        source=source,
        target=target,
        translation=asked.translation or None,
        prefix_ids=asked.prefix_ids,
        disabled_heads=asked.disabled_heads,
    )
    content = inspection.html(live_url, asked.api_key or None) if live_url else inspection.to_json()
    return content, content_security_policy()
