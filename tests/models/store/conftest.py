import shutil

import pytest
from models.checkpoints import edit_json
from models.store.mock_hub import MockHub


@pytest.fixture
def hub(home, tmp_path, monkeypatch):
    """A hub of our own as the mirror, with Hugging Face's cache empty."""
    with MockHub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)  # for the processes that a test starts
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        # Or the tests' own calls of the library would ask the real hub for a list that its statistics use.
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
        yield server


@pytest.fixture
def publish(hub, marian_original, tmp_path):
    def publish(*pairs):
        for pair in pairs:
            folder = shutil.copytree(marian_original[0], tmp_path / "published" / pair)
            source, target = pair.split("-")[-2:]
            edit_json(folder / "tokenizer_config.json", source_lang=source, target_lang=target)
            hub.folders[f"Helsinki-NLP/opus-mt-{pair}"] = folder

    return publish
