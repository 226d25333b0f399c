"""The parts that live as long as the server does."""

from zhuyi.server.options import ServerOptions
from zhuyi.server.protocols.libretranslate.parameters import Reader
from zhuyi.server.service.downloads import Downloads
from zhuyi.server.service.inspector import Inspector
from zhuyi.server.service.queues import Lane
from zhuyi.server.service.served_models import Catalog


class Service:
    def __init__(self, catalog: Catalog, options: ServerOptions) -> None:
        self.catalog = catalog
        self.options = options
        self.reader = Reader(options)
        self.downloads = Downloads(options.download_seconds, options.spare_bytes)
        self.inspector = Inspector(catalog)
        # A thread for every text, as they mostly wait for the engine, which is where they take turns.
        places = options.max_requests
        self.texts = Lane("texts", capacity=places, threads=places, retry_seconds=1)
        self.files = Lane("files", capacity=16, threads=4, retry_seconds=10)
        self.inspections = Lane("the inspector", capacity=8, threads=1, retry_seconds=2)

    def close(self) -> None:
        """Waits for the work in hand."""
        for part in (self.texts, self.files, self.inspections, self.inspector, self.catalog):
            part.close()
