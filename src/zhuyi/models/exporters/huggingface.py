"""A checkpoint that `transformers` loads by itself. Each family is one exporter, and a row here."""

from pathlib import Path

import msgspec

from zhuyi.models.exporters import ctranslate2_format, fairseq, marian, t5
from zhuyi.models.exporters.checkpoint import Json
from zhuyi.models.folder import ModelFolder
from zhuyi.models.importers.checkpoint import CONFIG_FILE
from zhuyi.models.settings import ModelSettings
from zhuyi.models.weights import write_weights
from zhuyi.support.files import write_atomically

# By the network's positions. Each has `setting_in_the_way` and `export`.
FAMILIES = {"sinusoidal": marian, "sinusoidal_halves": marian, "relative": t5}


def setting_in_the_way(settings: ModelSettings) -> str | None:
    """The setting, if there is one, that no family can express."""
    network = settings.architecture
    if settings.forced_length:  # it came from one, and fine-tuning changes no setting
        return None
    if obstacle := ctranslate2_format.setting_in_the_way(network):  # which can express all that these can
        return obstacle
    family = FAMILIES.get(network.positions)
    return family.setting_in_the_way(network) if family else f"positions = {network.positions}"


def write_huggingface(model: ModelFolder, destination: Path) -> None:
    settings = model.settings
    family = fairseq if settings.forced_length else FAMILIES[settings.architecture.positions]
    config, tensors, tokenizer_files, generation = family.export(model)
    special_ids = {
        "decoder_start_token_id": settings.start_id,
        "pad_token_id": generation.get("pad_token_id", settings.start_id),
        "eos_token_id": settings.target.end_id,
    }
    config |= special_ids | {"is_encoder_decoder": True, "forced_eos_token_id": None}
    files = {
        **tokenizer_files,
        CONFIG_FILE: config,
        "generation_config.json": special_ids | _generation(settings) | generation,
    }
    for name, content in files.items():
        text = content if isinstance(content, bytes) else msgspec.json.format(msgspec.json.encode(content))
        write_atomically(destination / name, text)
    write_weights(destination / "model.safetensors", tensors, {"format": "pt"})


def _generation(settings: ModelSettings) -> Json:
    decoding = settings.decoding
    options = {
        "max_length": ctranslate2_format.MAX_POSITIONS // 2,
        "min_length": 2
        + settings.forced_length,  # the start token counts, and an empty translation is never the answer
        "bad_words_ids": [[index] for index in settings.suppressed_ids],
        "renormalize_logits": True,
        "no_repeat_ngram_size": decoding.no_repeat_ngram,
        "num_beams": decoding.beam,
    }
    beam_options = {"length_penalty": decoding.length_penalty, "early_stopping": True}
    return options | beam_options if decoding.beam > 1 else options
