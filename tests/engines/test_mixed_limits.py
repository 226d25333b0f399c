import pytest
from models.checkpoints import SENTENCES, opened, save_marian, source_ids

from zhuyi.config import Decoding
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request


@pytest.fixture(scope="module")
def hesitant(tmp_path_factory):
    """A model that ends some of its hypotheses early and others late."""
    folder = tmp_path_factory.mktemp("hesitant") / "model"
    network = save_marian(folder)
    network.final_logits_bias[0, 0] = 1.0
    network.save_pretrained(folder)
    return opened(folder)


@pytest.mark.parametrize(
    "options", [Decoding(beam=1), Decoding(), Decoding(n_best=3), Decoding(length_penalty=0)], ids=range(4)
)
def test_a_neighbours_longer_limit_changes_no_result(hesitant, options):
    engine = open_engine(hesitant, "ctranslate2", precision="float32", threads=1)
    requests = [
        Request(source_ids(hesitant, text), limit) for text in SENTENCES for limit in (2, 3, 5, 8, 30)
    ]
    for request, together in zip(requests, engine.decode(requests, options), strict=True):
        (alone,) = engine.decode([request], options)
        assert [(found.tokens, found.finished) for found in together] == [
            (found.tokens, found.finished) for found in alone
        ]
