"""Documents that are translated with no client waiting. It comes back to ask, with an id and a key."""

import asyncio
import hmac
import secrets
from collections.abc import Sequence

from zhuyi.documents import FileWarning
from zhuyi.server.http.replies import Refusal, as_refusal
from zhuyi.server.service.documents import TranslatedDocument
from zhuyi.server.service.downloads import Downloads

_MOST_KEPT_WARNINGS = 100  # they are held for as long as the file, and not counted with it


class Job:
    """When its task ends, it has either a download's token or a refusal."""

    def __init__(self, work: asyncio.Future[TranslatedDocument], downloads: Downloads) -> None:
        self.id, self.key = secrets.token_hex(16).upper(), secrets.token_hex(32).upper()
        self.token = ""
        self.refusal: Refusal | None = None
        self.characters = 0
        self.warnings: Sequence[FileWarning] = ()
        # A server that stops cancels its tasks, and with this one the work that nobody could fetch.
        self.task = asyncio.create_task(self._finish(work, downloads))

    async def _finish(self, work: asyncio.Future[TranslatedDocument], downloads: Downloads) -> None:
        try:
            document = await work
        except Exception as error:
            refusal = as_refusal(error)
            self.refusal = Refusal(refusal.status, str(refusal))  # with no traceback, which holds the upload
            return
        self.token, self.characters = downloads.add(document.name, document.content), document.characters
        self.warnings = document.warnings[:_MOST_KEPT_WARNINGS]
        if len(document.warnings) > _MOST_KEPT_WARNINGS:
            rest = FileWarning("unlisted", "More warnings are not listed; zhuyi translate shows all")
            self.warnings = (*self.warnings, rest)


class Jobs:
    """To be used from the event loop only."""

    def __init__(self, downloads: Downloads, lifetime_seconds: float) -> None:
        self._downloads = downloads
        self._lifetime_seconds = lifetime_seconds
        self._by_id: dict[str, Job] = {}

    def add(self, work: asyncio.Future[TranslatedDocument]) -> Job:
        job = Job(work, self._downloads)
        self._by_id[job.id] = job
        loop = asyncio.get_running_loop()
        job.task.add_done_callback(lambda _: loop.call_later(self._lifetime_seconds, self._by_id.pop, job.id))
        return job

    def get(self, job_id: str, key: str) -> Job:
        job = self._by_id.get(job_id)
        if job is None or not hmac.compare_digest(key.encode(), job.key.encode()):
            raise Refusal(404, "There is no such document, or it has expired. Translate it again.")
        return job
