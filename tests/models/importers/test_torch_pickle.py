import io
import pickle
import zipfile

import numpy as np
import pytest
import torch

from zhuyi.errors import ZhuyiError
from zhuyi.models.importers.torch_pickle import read_torch_pickle

both_formats = pytest.mark.parametrize("is_zip", [True, False])


def saved(content, is_zip):
    file = io.BytesIO()
    torch.save(content, file, _use_new_zipfile_serialization=is_zip)
    return file.getvalue()


@both_formats
def test_views_and_parameters_come_back_as_torch_saved_them(tmp_path, is_zip):
    base = torch.arange(24.0).view(4, 6)
    state = {
        "whole": base,
        "transposed": base.T,
        "slice": base[1:3, ::2],
        "scalar": torch.tensor(3),
        "half": torch.nn.Parameter(base.half()),
    }
    (tmp_path / "weights.bin").write_bytes(saved(state, is_zip))
    found = read_torch_pickle(tmp_path / "weights.bin")
    for name, tensor in state.items():
        np.testing.assert_array_equal(found[name], tensor.detach().numpy(), strict=True)


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("layout", ["zip", "legacy", "bare"])
def test_a_function_that_the_file_names_is_not_called(tmp_path, layout):
    content = {"weight": Calls(open, str(tmp_path / "marker"), "w")}
    data = pickle.dumps(content) if layout == "bare" else saved(content, layout == "zip")
    (tmp_path / "weights.bin").write_bytes(data)
    with pytest.raises(ZhuyiError, match=r"io\.open"):
        read_torch_pickle(tmp_path / "weights.bin")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    ("offset", "shape", "strides"), [(3, (4,), (1,)), (0, (2,), (99,)), (0, (2,), (-1,)), (0, (10**9,), (0,))]
)
def test_a_tensor_cannot_reach_outside_its_storage(tmp_path, offset, shape, strides):
    storage = torch.zeros(4)._typed_storage()
    content = {"weight": Calls(torch._utils._rebuild_tensor_v2, storage, offset, shape, strides, False, {})}
    (tmp_path / "weights.bin").write_bytes(saved(content, is_zip=True))
    with pytest.raises(ValueError, match="not a whole PyTorch weights file"):
        read_torch_pickle(tmp_path / "weights.bin")


@both_formats
def test_a_file_cut_anywhere_is_refused(tmp_path, is_zip):
    data = saved({"weight": torch.ones(3, 5)}, is_zip)
    for length in range(1, len(data), 13):
        (tmp_path / "weights.bin").write_bytes(data[:length])
        with pytest.raises((ValueError, ZhuyiError)):
            read_torch_pickle(tmp_path / "weights.bin")


def test_an_archive_that_expands_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("zhuyi.support.limits.FREE_EXPANSION_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "weights.bin", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.pkl", bytes(1_000_000))
    with pytest.raises(ZhuyiError, match="expands"):
        read_torch_pickle(tmp_path / "weights.bin")
