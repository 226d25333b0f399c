import random
import re

import torch
from support import toy_pairs, toy_translation, write_pairs
from training.running import train

from zhuyi.config import Recipe
from zhuyi.corpus.batches import Example
from zhuyi.models.folder import ModelFolder
from zhuyi.models.store.lookup import find_model
from zhuyi.training.data.joining import joined
from zhuyi.training.optimisation.learner import Learner


def test_joined_pairs_are_long_and_still_translations(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(
        Learner, "update", lambda self, batches, *_: seen.extend(batches[0]) or torch.ones(())
    )
    settings = {"joining_rate": 0.5, "placeholder_rate": 0, "typing_variation": 0, "batch_tokens": 3000}
    result, _ = train(
        write_pairs(tmp_path / "toy.tsv", toy_pairs(500)), tmp_path / "model", steps=6, settings=settings
    )
    model = ModelFolder(result.path)
    assert max(len(source) for source, _ in seen) >= 100 <= model.settings.directions[0].longest_source
    for source, target in (map(model.source_tokenizer.decode, example) for example in seen):
        assert " ".join(map(toy_translation, re.findall(r"\w.*?\.", source))) == target


def test_chinese_is_joined_as_people_write_it_and_only_a_source_runs_on():
    tokenizer = find_model("builtin").source_tokenizer
    chinese, english = tokenizer.encode("狗在叫。"), tokenizer.encode("The dog barks.")

    def long_ones(source, target):
        recipe = Recipe(joining_rate=0.9, max_length=24)
        found = list(
            joined([Example(source, target)] * 200, (tokenizer, tokenizer), recipe, random.Random(0))
        )
        assert max(len(ids) for example in found for ids in example) <= 24
        texts = [tuple(map(tokenizer.decode, example)) for example in found]
        assert sum(text.count("狗") for pair in texts for text in pair) == 200
        assert sum(text.count("dog") for pair in texts for text in pair) == 200
        return texts

    sources, _ = zip(*long_ones(chinese, english), strict=True)
    assert all(re.fullmatch("(狗在叫[，。])*狗在叫。", source) for source in sources)
    assert {"叫，狗", "叫。狗"} == set(re.findall("叫.狗", "".join(sources)))
    assert all(re.fullmatch("(狗在叫。)+", target) for _, target in long_ones(english, chinese))
