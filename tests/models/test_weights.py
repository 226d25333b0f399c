import numpy as np
from safetensors.numpy import load_file, save

from zhuyi.models.weights import StoredTensor, content_hash, read_header, write_weights


def test_the_file_is_what_the_library_would_write(tmp_path):
    numbers = np.arange(15).reshape(3, 5)
    arrays = {kind: numbers.astype(kind) for kind in ("float16", "float32", "int8", "int64")}
    arrays |= {"transposed": arrays["float32"].T, "scalar": np.array(2, np.float32)}
    unread = StoredTensor((3, 5), np.dtype("float16"), numbers.ravel)
    write_weights(tmp_path / "weights", arrays | {"float16": unread})
    digest = content_hash(load_file(tmp_path / "weights"))
    assert read_header(tmp_path / "weights")[1] == digest
    contiguous = {name: array.copy(order="C") for name, array in arrays.items()}
    assert (tmp_path / "weights").read_bytes() == save(contiguous, {"content_sha256": digest})
