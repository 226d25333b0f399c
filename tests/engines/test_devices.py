"""The fast engine on a pretended GPU: the CPU, with the faults that CTranslate2's CUDA source has."""

from types import SimpleNamespace

import ctranslate2
import pytest
from support import TOY_MODEL

from zhuyi.config import Decoding
from zhuyi.engines import ctranslate2_engine, open_engine
from zhuyi.engines.protocol import Request
from zhuyi.errors import ZhuyiError
from zhuyi.models.folder import ModelFolder
from zhuyi.support.notices import recording

NO_CUBLAS = "Library libcublas.so.12 is not found or cannot be loaded"
REQUESTS = [Request([20, 21, 22, 2], 8)]


@pytest.fixture
def gpu(monkeypatch):
    gpu = SimpleNamespace(fault=None, precisions={"int8", "float32"}, calls=[])
    on_cpu, cpu_precisions = ctranslate2.Translator, ctranslate2.get_supported_compute_types("cpu")

    def translator(path, *, device, **options):
        real = on_cpu(path, device="cpu", **options)

        def translate_batch(*batch, **search):
            if gpu.fault:  # not before: loading a model needs no cuBLAS
                raise RuntimeError(gpu.fault)
            gpu.calls.append(search)
            return real.translate_batch(*batch, **search)

        return SimpleNamespace(translate_batch=translate_batch) if device == "cuda" else real

    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(
        ctranslate2,
        "get_supported_compute_types",
        lambda device, index: gpu.precisions if device == "cuda" else cpu_precisions,
    )
    ctranslate2_engine._notify_once.cache_clear()
    return gpu


def decode(options=None, **opening):
    return open_engine(ModelFolder(TOY_MODEL), "ctranslate2", **opening).decode(
        REQUESTS, options or Decoding()
    )


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ({"fault": NO_CUBLAS}, "pip install nvidia-cublas-cu12"),
        ({"fault": "cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED"}, "NOT_SUPPORTED.*--precision"),
        ({"precisions": {"float32"}}, "float32, but not in int8.*--precision"),
    ],
)
def test_auto_leaves_a_gpu_that_does_not_work_and_says_why_once(gpu, fault, remedy):
    vars(gpu).update(fault)
    with recording(quietly=True) as notes:
        assert decode() == decode() == decode(device="cpu")
    with pytest.raises(ZhuyiError, match=remedy) as caught:
        decode(device="cuda")
    (note,) = notes
    assert note.startswith("Translating on the CPU.")
    assert str(caught.value).removesuffix(" Or give --device cpu.") in note


def test_auto_takes_a_gpu_that_works_in_silence(gpu):
    with recording(quietly=True) as notes:
        decode(Decoding(beam=3))
    assert gpu.calls[-1]["beam_size"] == 3 and not notes


@pytest.mark.parametrize(
    ("top_k", "top_p", "given", "is_said"),
    [(0, 0.9, 50, True), (80, 0.9, 50, True), (10**6, 0.9, 50, True), (7, 0.9, 7, False), (0, 1, 0, False)],
)
def test_top_p_gets_no_more_candidates_than_cuda_can_sort(gpu, monkeypatch, top_k, top_p, given, is_said):
    monkeypatch.setattr(ctranslate2_engine, "_MOST_CUDA_CANDIDATES", 50)  # the toy's vocabulary is small
    with recording(quietly=True) as notes:
        decode(Decoding(sample=True, top_k=top_k, top_p=top_p))
    assert (gpu.calls[-1]["sampling_topk"], bool(notes)) == (given, is_said)


def test_top_p_draws_from_all_of_a_small_vocabulary(gpu):
    options = Decoding(sample=True, top_p=0.9, seed=1)
    assert decode(options)[0][0].tokens
    assert 0 < gpu.calls[-1]["sampling_topk"] <= 8192
