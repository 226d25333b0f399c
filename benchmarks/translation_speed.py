"""Translation speed beside `transformers` and a bare CTranslate2 loop: same weights, beam and threads.

    python benchmarks/translation_speed.py            # every third sentence, five rounds
    python benchmarks/translation_speed.py --every 1  # all of the WMT sample and the news test sets
    python benchmarks/translation_speed.py --only builtin

Models are loaded and warmed first. The systems then take turns, and each one's median time counts.
The bare loop runs at several batch sizes, and its best is the one compared with. For pretrained models it
runs CTranslate2's own conversion.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2
import sentencepiece
import torch
import transformers
from ctranslate2.converters import TransformersConverter
from harness.caches import forget_texts
from harness.corpora import DATA, news_pairs
from harness.processes import export
from sacrebleu.metrics import BLEU

import zhuyi
from zhuyi.engines import open_engine
from zhuyi.engines.protocol import Request
from zhuyi.models.store.lookup import find_model
from zhuyi.support.hardware import thread_count

System = Callable[[list[str]], list[str]]

T5, T5_PREFIX = "google-t5/t5-small", "translate English to German: "
OURS, BARE, TRANSFORMERS = "Zhuyi, int8", "bare CTranslate2, int8", "transformers, float32"
TORCH = "Zhuyi, torch engine, float32"
OPUS_OUTPUT_TOKENS = 24
_WARMING_SENTENCES = 20  # enough that a shortlist is made
_SLOW_ROUNDS = 3  # enough for a system that is several times as slow


def transformers_system(name: str, prefix: str, **generation: object) -> System:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(name).eval()

    def translate(texts: list[str]) -> list[str]:
        lengths = [len(ids) for ids in tokenizer(texts).input_ids]
        order = sorted(range(len(texts)), key=lengths.__getitem__)
        done = {}
        for start in range(0, len(order), 32):
            batch = order[start : start + 32]
            inputs = tokenizer([prefix + texts[index] for index in batch], padding=True, return_tensors="pt")
            output = network.generate(**inputs, max_new_tokens=256, **generation)
            done.update(zip(batch, tokenizer.batch_decode(output, skip_special_tokens=True), strict=True))
        return [done[index] for index in range(len(texts))]

    return translate


def bare_systems(
    name: str, prefix: str, scratch: Path, options: argparse.Namespace, **search: int
) -> dict[str, System]:
    """A worker for each thread, which beats one worker with all the threads."""
    folder = TransformersConverter(name).convert(str(scratch / "bare"), quantization="int8", force=True)
    translator = ctranslate2.Translator(folder, device="cpu", inter_threads=options.threads, intra_threads=1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def system(batch_size: int) -> System:
        def translate(texts: list[str]) -> list[str]:
            rows = tokenizer([prefix + text for text in texts]).input_ids
            pieces = [tokenizer.convert_ids_to_tokens(ids) for ids in rows]
            results = translator.translate_batch(pieces, max_batch_size=batch_size, **search)
            return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]

        return translate

    return {f"{BARE}, batches of {size}": system(size) for size in options.bare_batches}


def race(
    systems: dict[str, System],
    texts: list[str],
    references: list[str] | None,
    rounds: int,
    target: str = "de",
) -> None:
    for system in systems.values():
        system(texts[:_WARMING_SENTENCES])
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    outputs, names = {}, list(systems)
    for turn in range(rounds):
        for name in (
            names[turn % len(names) :] + names[: turn % len(names)]
        ):  # a different one starts each round
            if name in (TORCH, TRANSFORMERS) and turn >= _SLOW_ROUNDS:
                continue
            forget_texts()
            start = time.perf_counter()
            outputs[name] = systems[name](texts)
            seconds[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    print("| System | Median, s | Rounds, s | BLEU |\n|---|---|---|---|")
    for name, times in seconds.items():
        bleu = (
            f"{BLEU(trg_lang=target).corpus_score(outputs[name], [references]).score:.2f}"
            if references
            else ""
        )
        print(f"| {name} | {medians[name]:.2f} | {', '.join(f'{each:.2f}' for each in times)} | {bleu} |")
    for ours, peer in ((OURS, TRANSFORMERS), (OURS, BARE), (TORCH, TRANSFORMERS)):
        times = [median for name, median in medians.items() if name.startswith(peer)]
        if times and ours in medians:
            print(f"{ours}, is {min(times) / medians[ours]:.2f} times as fast as {peer}.", flush=True)


def race_builtin(scratch: Path, options: argparse.Namespace) -> None:
    folder = str(scratch / "builtin")
    export(folder, options.model)
    pieces = sentencepiece.SentencePieceProcessor(f"{folder}/source.spm")
    bare = ctranslate2.Translator(folder, device="cpu", inter_threads=options.threads, intra_threads=1)
    decoding = find_model(options.model).settings.decoding
    search = {
        "beam_size": decoding.beam,
        "length_penalty": decoding.length_penalty,
        "max_decoding_length": 160,
    }
    for source, target, tag in (("en", "zh", "<2zh-Hans>"), ("zh", "en", "<2en>")):
        pairs = news_pairs(source, target, options.validation)[:: options.every]
        texts, references = map(list, zip(*pairs, strict=True))

        def loop(texts: list[str], size: int, tag: str = tag) -> list[str]:
            rows = [[tag, *row] for row in pieces.encode(texts, out_type=str)]
            results = bare.translate_batch(rows, max_batch_size=size, **search)
            return pieces.decode([result.hypotheses[0] for result in results])

        print(f"\nThe built-in model, {source} to {target}: {len(texts)} sentences, beam {decoding.beam}\n")
        ours = zhuyi.load(options.model, source=source, target=target, device="cpu", threads=options.threads)
        loops = {f"{BARE}, batches of {size}": partial(loop, size=size) for size in options.bare_batches}
        race({OURS: ours.translate, **loops}, texts, references, options.rounds, target)


def race_t5(texts: list[str], references: list[str], scratch: Path, options: argparse.Namespace) -> None:
    beam = find_model(T5).settings.decoding.beam
    print(f"\n{T5}: {len(texts)} sentences, beam {beam}, {options.threads} threads\n")
    translator = zhuyi.load(T5, source="en", target="de", device="cpu", threads=options.threads)
    systems = {
        OURS: translator.translate,
        **bare_systems(T5, T5_PREFIX, scratch, options, beam_size=beam),
    }
    if not options.no_transformers:
        slow = zhuyi.load(T5, source="en", target="de", engine="torch", device="cpu", threads=options.threads)
        systems[TORCH] = slow.translate
        systems[TRANSFORMERS] = transformers_system(T5, T5_PREFIX, num_beams=beam, early_stopping=True)
    race(systems, texts, references, options.rounds)


def race_opus_mt(texts: list[str], files: Path, scratch: Path, options: argparse.Namespace) -> None:
    """Random weights write nonsense of no natural length, so both sides write the same number of tokens.

    The translator would see nonsense and try again, so here Zhuyi is its tokenizers and its engine.
    """
    folder = scratch / "opus-mt"
    folder.mkdir()
    for file in files.iterdir():
        shutil.copyfile(file, folder / file.name)
    torch.manual_seed(0)
    network = transformers.MarianMTModel(transformers.MarianConfig.from_pretrained(folder))
    network.final_logits_bias[0, network.config.eos_token_id] = -100  # never end
    network.save_pretrained(folder)
    model = find_model(folder)
    settings, engine = model.settings, open_engine(model, device="cpu", threads=options.threads)
    tag, length = settings.directions[0].prefix_ids, OPUS_OUTPUT_TOKENS

    def ours(texts: list[str]) -> list[str]:
        rows = model.source_tokenizer.encode_many(texts)
        requests = [Request([*tag, *ids, settings.source.end_id], length) for ids in rows]
        results = [found[0].tokens for found in engine.decode(requests, settings.decoding)]
        assert all(len(tokens) == length for tokens in results)
        return [model.target_tokenizer.decode(tokens) for tokens in results]

    beam, prefix = settings.decoding.beam, "".join(model.source_tokenizer.pieces[index] for index in tag)
    print(f"\nOPUS-MT {files.name}'s shape: {len(texts)} sentences, {length} tokens out, beam {beam}\n")
    bare = bare_systems(str(folder), prefix, scratch, options, beam_size=beam, max_decoding_length=length)
    race({OURS: ours, **bare}, texts, None, options.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        default=DATA,
        help="holds wmt14/sample.* and opus-mt/en-zh",
    )
    parser.add_argument("--every", type=int, default=3, help="take every nth sentence")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=thread_count())
    parser.add_argument("--bare-batches", type=int, nargs="+", default=[16, 32])
    parser.add_argument("--no-transformers", action="store_true", help="leave out the two slowest systems")
    parser.add_argument("--only", choices=["t5", "opus-mt", "builtin"])
    parser.add_argument("-m", "--model", default="builtin", help="another model of the built-in one's kind")
    parser.add_argument("--validation", action="store_true", help="in place of the news test sets")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    texts, references = (
        (options.data / f"wmt14/sample.{code}").read_text("utf-8").splitlines()[:: options.every]
        for code in ("en", "de")
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ZHUYI_HOME"] = scratch  # leaves the user's installed models as they are
        if options.only in (None, "t5"):
            race_t5(texts, references, Path(scratch), options)
        if options.only in (None, "opus-mt"):
            race_opus_mt(texts, options.data / "opus-mt/en-zh", Path(scratch), options)
        if options.only in (None, "builtin"):
            race_builtin(Path(scratch), options)


if __name__ == "__main__":
    main()
