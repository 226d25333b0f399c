import pytest
from server.serving import serving
from support import TOY_MODEL

import zhuyi


# Not session-wide: the training tests move the clock, which would stall a running event loop.
@pytest.fixture(scope="module")
def server():
    """The built-in model, with the default options."""
    with serving("builtin") as server:
        yield server


@pytest.fixture(scope="module")
def toy():
    """A model whose right translations are known."""
    with serving(TOY_MODEL) as server:
        yield server


@pytest.fixture(scope="session")
def builtin():
    """The same model with no server, to agree with."""
    return zhuyi.load("builtin", threads=1)
