"""The toy model, whose right answers are known exactly."""

import pytest
from support import TOY_MODEL

import zhuyi
from zhuyi.engines.ctranslate2_engine import CTranslate2Engine


@pytest.fixture(scope="module")
def toy():
    return zhuyi.load(TOY_MODEL)


@pytest.fixture
def decoded(monkeypatch):
    """Every request that reaches the engine."""
    requests, decode = [], CTranslate2Engine.decode

    def watched(self, batch, *arguments, **options):
        requests.extend(batch)
        return decode(self, batch, *arguments, **options)

    monkeypatch.setattr(CTranslate2Engine, "decode", watched)
    return requests
