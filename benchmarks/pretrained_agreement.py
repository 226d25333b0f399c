"""t5-small on the WMT sample: do greedy translations equal those of `transformers`, and what is the BLEU?

python benchmarks/pretrained_agreement.py
"""

import argparse
import os
import tempfile
from pathlib import Path

import sacrebleu
from harness.corpora import DATA
from translation_speed import T5, T5_PREFIX, transformers_system

import zhuyi


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", default=DATA, help="holds wmt14/sample.{en,de}")
    parser.add_argument("--engines", nargs="*", default=["ctranslate2", "torch"])
    options = parser.parse_args()
    texts, references = (
        (options.data / f"wmt14/sample.{code}").read_text("utf-8").splitlines() for code in ("en", "de")
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ZHUYI_HOME"] = scratch  # leaves the user's installed models as they are
        bleu = sacrebleu.BLEU()
        default = zhuyi.load(T5, source="en", target="de").translate(texts)
        print(
            f"Default options: {bleu.corpus_score(default, [references])}\n{bleu.get_signature()}", flush=True
        )
        expected = transformers_system(T5, T5_PREFIX, num_beams=1)(texts) if options.engines else []
        for engine in options.engines:
            translator = zhuyi.load(T5, source="en", target="de", engine=engine, precision="float32")
            # Protection stays on, so a line also differs where a retry has mended it.
            found = translator.with_options(split_sentences=False).translate(texts, beam=1)
            differing = [index for index in range(len(texts)) if found[index] != expected[index]]
            same = len(texts) - len(differing)
            print(
                f"{engine}, float32, greedy: {same} of {len(texts)} lines identical ({same / len(texts):.1%})"
            )
            unaided = translator.with_options(split_sentences=False, protect=False, beam=1)
            unexplained = sum(unaided.translate(texts[index]) != expected[index] for index in differing)
            print(f"With --no-protect, {unexplained} of those {len(differing)} still differ.")
            for index in differing:
                print(
                    f"  line {index + 1}\n    ours:   {found[index]}\n    theirs: {expected[index]}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
