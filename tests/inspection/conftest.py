import pytest
from support import TOY_MODEL, VARIANTS, random_model

import zhuyi

# Between them, these take each branch in the page's formulas.
ARCHITECTURES = {
    "paper": VARIANTS["paper"],
    "t5": VARIANTS["t5"],
    "mixed": VARIANTS["fast"] | VARIANTS["marian"] | VARIANTS["gated"],
}


@pytest.fixture(scope="session")
def toy():
    return zhuyi.load(TOY_MODEL, engine="torch")


@pytest.fixture(scope="session")
def toy_inspection(toy):
    return zhuyi.inspect("red cat sees old dog.", toy)


# Session-wide, it would make pytest interleave the modules, and start the browser again each time.
@pytest.fixture(scope="module", params=ARCHITECTURES)
def variant(request, tmp_path_factory):
    """A model with random weights, and an inspection with two heads switched off."""
    model = random_model(tmp_path_factory.mktemp(request.param), **ARCHITECTURES[request.param])
    return model, zhuyi.inspect(
        "red cat sees bluetree dog.",
        model=model.path,
        translation="kuri vana kite rubakati ika doma puna.",
        disabled_heads=[("encoder", 0, 1), ("cross", 1, 3)],
    )
