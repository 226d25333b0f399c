import shutil
import string
from functools import cache
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import try_to_load_from_cache
from models.checkpoints import (
    MULTILINGUAL,
    SMALL_MARIAN,
    opened,
    save_marian,
    save_marian_network,
    save_multilingual,
)
from support import toy_pairs

from zhuyi.errors import ZhuyiError


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home with no models installed."""
    monkeypatch.setenv("ZHUYI_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def marian_original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian") / "tiny-marian"
    return folder, save_marian(folder)


@pytest.fixture
def marian_folder(marian_original, tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(marian_original[0], tmp_path / "tiny-marian")


@pytest.fixture(scope="session")
def saved_family(tmp_path_factory):
    """From a multilingual family's name to its folder, and the tokenizer and network of `transformers`."""

    @cache
    def saved(family):
        folder = tmp_path_factory.mktemp(family) / f"tiny-{family}"
        return folder, *save_multilingual(folder, family)

    return saved


@pytest.fixture(params=MULTILINGUAL)
def family(request):
    return request.param


@pytest.fixture(scope="session", params=["en-zh", "zh-en"])
def opus_mt(request, shared, tmp_path_factory):
    """OPUS-MT's real tokenizers and settings, on a narrow network: the folder, the network, our model."""
    folder = tmp_path_factory.mktemp("opus") / f"opus-mt-{request.param}"
    shutil.copytree(shared / "opus-mt" / request.param, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    network = save_marian_network(folder, transformers.MarianConfig.from_pretrained(folder, **SMALL_MARIAN))
    return folder, network, opened(folder)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-bert")
    words = sorted({word for source, _ in toy_pairs(99) for word in source[:-1].split()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,'?我", *words, *string.ascii_lowercase]
    pieces += [f"##{letter}" for letter in string.ascii_lowercase]
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", "utf-8")
    torch.manual_seed(0)
    shape = {"hidden_size": 48, "intermediate_size": 20, "num_attention_heads": 3, "num_hidden_layers": 2}
    config = transformers.BertConfig(vocab_size=len(pieces), initializer_range=0.1, **shape)
    transformers.BertForMaskedLM(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def test_sets(shared):
    """The Tatoeba test set and the WMT sample, by language."""
    pairs = [line.split("\t") for line in (shared / "tatoeba/test.tsv").read_text("utf-8").splitlines()]
    news = {code: (shared / f"wmt14/sample.{code}").read_text("utf-8").splitlines() for code in ("en", "de")}
    return {
        "en": [pair[0] for pair in pairs] + news["en"],
        "zh": [pair[1] for pair in pairs],
        "de": news["de"],
    }


@pytest.fixture(scope="session", params=["google-t5/t5-small", "google/flan-t5-small"])
def real_t5(request, tmp_path_factory):
    """Real weights: our model, and the tokenizer and network of `transformers`."""
    name = request.param
    # A home of its own, or these would serve other tests' languages.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZHUYI_HOME", str(tmp_path_factory.mktemp("t5-home")))
        try:
            model = opened(name)
        except ZhuyiError as error:
            if "HF_ENDPOINT" not in str(error):
                raise
            pytest.skip(f"{name} is neither cached nor reachable")
    cached = all(try_to_load_from_cache(name, file) for file in ("model.safetensors", "tokenizer.json"))
    yield (
        model,
        transformers.AutoTokenizer.from_pretrained(name, local_files_only=cached),
        transformers.AutoModelForSeq2SeqLM.from_pretrained(name, local_files_only=cached).eval(),
    )
    shutil.rmtree(model.path)
