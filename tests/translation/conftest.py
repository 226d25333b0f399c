"""The toy model, whose right answers are known exactly."""

import pytest
from support import TOY_MODEL

import zhuyi


@pytest.fixture(scope="module")
def toy():
    return zhuyi.load(TOY_MODEL)
