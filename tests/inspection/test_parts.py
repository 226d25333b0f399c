"""`zhuyi.load_parts` hands over what translating uses."""

import pytest
import torch
from support import TOY_LANGUAGES, TOY_MODEL

import zhuyi
from zhuyi.errors import ZhuyiError


def test_the_ids_are_those_that_the_model_reads_and_writes(toy_inspection):
    parts = zhuyi.load_parts(TOY_MODEL, **TOY_LANGUAGES)
    assert tuple(parts.source_ids(toy_inspection.source)) == toy_inspection.encoder_input.ids
    *written, end = toy_inspection.decoder_output.ids
    assert (parts.start_id, parts.end_id) == (toy_inspection.decoder_input.ids[0], end)
    assert parts.target_text(written) == toy_inspection.translation


def test_altering_the_network_changes_no_other_copy(toy_inspection):
    network = zhuyi.load_parts(TOY_MODEL, **TOY_LANGUAGES).network
    torch.nn.init.zeros_(network.embedding.weight)
    assert zhuyi.inspect(toy_inspection.source, model=TOY_MODEL).translation == toy_inspection.translation
    assert zhuyi.load_parts(TOY_MODEL, **TOY_LANGUAGES).network.embedding.weight.any()


def test_a_direction_that_the_model_lacks_is_refused():
    with pytest.raises(ZhuyiError, match="does not translate"):
        zhuyi.load_parts("builtin", source="en", target="de")
