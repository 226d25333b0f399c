import pytest
from support import TOY_LANGUAGES, TOY_MODEL, toy_pairs, write_pairs

import zhuyi
from zhuyi.errors import ZhuyiError


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


@pytest.mark.parametrize("target", ["cmn", "zh-Hans", "中文"])
def test_chinese_is_scored_with_the_chinese_tokeniser(tmp_path, target):
    data = write_pairs(tmp_path / "test.tsv", [("I am happy today.", "我今天很开心")])
    hypotheses = write_lines(tmp_path / "ours.txt", ["我今天很高兴"])
    (scores,) = zhuyi.evaluate(data, source="en", target=target, hypotheses=hypotheses)
    assert "tok:zh" in scores.bleu_signature
    assert scores.bleu == pytest.approx(100 * (4 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25)


def test_hypotheses_of_another_length_are_refused(tmp_path):
    data = write_pairs(tmp_path / "test.tsv", toy_pairs(5))
    with pytest.raises(ZhuyiError, match="has 4 lines, but the test set has 5"):
        zhuyi.evaluate(data, **TOY_LANGUAGES, hypotheses=write_lines(tmp_path / "short", "abcd"))


def test_hypotheses_may_have_a_line_for_a_tables_blank_row(tmp_path):
    (tmp_path / "test.tsv").write_text(
        "The dog runs.\tDer Hund rennt.\n\nI am here now.\tIch bin jetzt hier.\n"
    )
    (tmp_path / "system.de").write_text("Der Hund rennt.\n\nIch bin jetzt hier.\n")
    (scores,) = zhuyi.evaluate(
        tmp_path / "test.tsv", source="en", target="de", hypotheses=tmp_path / "system.de"
    )
    assert scores.chrf == 100


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"sample": True, "temperature": 9.0, "seed": 1},
        {"glossary": {"cat": "neko"}},
        {"memory": {"red cat sees dog.": "ika."}},
        {"split_sentences": False, "beam": 1},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options_reach_the_model(tmp_path, options, is_loaded):
    pairs = [("red cat sees dog. old bird likes fish.", "kuri kite kati ruba. ika ama manu vana.")]
    data = write_pairs(tmp_path / "test.tsv", pairs)
    outputs = write_lines(tmp_path / "outputs", [zhuyi.load(TOY_MODEL, **options).translate(pairs[0][0])])
    model = zhuyi.load(TOY_MODEL) if is_loaded else TOY_MODEL
    ours, expected = zhuyi.evaluate(data, **TOY_LANGUAGES, models=model, hypotheses=outputs, **options)
    assert ours.chrf == expected.chrf < 100


def test_a_memory_that_can_be_read_only_once_serves_every_model(tmp_path):
    data = write_pairs(tmp_path / "test.tsv", [("red cat.", "neko aka.")])
    memory = zip(["red cat."], ["neko aka."], strict=True)
    systems = zhuyi.evaluate(data, **TOY_LANGUAGES, models=[TOY_MODEL] * 2, memory=memory)
    assert [scores.chrf for scores in systems] == [100, 100]


@pytest.mark.parametrize("option", ["engine", "precision", "device"])
def test_options_for_loading_reach_the_engine(tmp_path, option):
    data = write_pairs(tmp_path / "test.tsv", toy_pairs(1))
    with pytest.raises(ZhuyiError, match="abacus"):
        zhuyi.evaluate(data, **TOY_LANGUAGES, models=TOY_MODEL, **{option: "abacus"})


def test_an_option_that_could_have_no_effect_is_refused(tmp_path):
    data = write_pairs(tmp_path / "test.tsv", toy_pairs(1))
    with pytest.raises(ZhuyiError, match="need a model"):
        zhuyi.evaluate(data, **TOY_LANGUAGES, hypotheses=write_lines(tmp_path / "ours", "a"), beam=1)
    with pytest.raises(ZhuyiError, match="loaded already"):
        zhuyi.evaluate(data, **TOY_LANGUAGES, models=zhuyi.load(TOY_MODEL), precision="float32")
