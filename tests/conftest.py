import os
import shutil
import signal
from pathlib import Path

import pytest

from zhuyi.engines.ctranslate2_engine import CTranslate2Engine
from zhuyi.errors import ZhuyiError
from zhuyi.models.store.lookup import find_model
from zhuyi.support.hardware import thread_count

# Side by side, threads that wait by spinning would starve each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

TEST_DATA = Path(os.environ.get("ZHUYI_TEST_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and translators' files that CONTRIBUTING.md describes."""
    if TEST_DATA.is_dir():
        return TEST_DATA.resolve()
    if os.environ.get("ZHUYI_TEST_DATA"):
        pytest.fail(f"ZHUYI_TEST_DATA names {TEST_DATA}, which is not a folder.")
    pytest.skip("no real corpora: set ZHUYI_TEST_DATA, as CONTRIBUTING.md describes")


@pytest.fixture(scope="session", autouse=True)
def zhuyi_home(tmp_path_factory):
    """Keeps the tests away from the user's own models and caches."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZHUYI_HOME", str(home))
        yield home


@pytest.fixture(scope="session")
def t5_small(tmp_path_factory):
    """Real pretrained weights, installed in a home of their own so that they serve no other test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZHUYI_HOME", str(tmp_path_factory.mktemp("t5-small")))
        try:
            model = find_model("google-t5/t5-small")
        except ZhuyiError as error:
            if "HF_ENDPOINT" not in str(error):
                raise
            pytest.skip("t5-small is neither cached nor reachable")
    yield model
    shutil.rmtree(model.path)


@pytest.fixture
def decoded(monkeypatch):
    """Every request that reaches the engine."""
    requests, decode = [], CTranslate2Engine.decode

    def watched(self, batch, *arguments, **options):
        requests.extend(batch)
        return decode(self, batch, *arguments, **options)

    monkeypatch.setattr(CTranslate2Engine, "decode", watched)
    return requests


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests spend their time waiting for a server or a browser."""
    return thread_count() + 1
