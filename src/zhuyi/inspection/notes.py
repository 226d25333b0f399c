"""Remarks on one inspection, in both languages of the page."""

from collections.abc import Iterator
from typing import NamedTuple

from zhuyi.models.settings import ModelSettings


class Wording(NamedTuple):
    english: str
    chinese: str


def token_notes(source_ids: list[int], target_ids: list[int], settings: ModelSettings) -> Iterator[Wording]:
    for role, ids, side in (
        (Wording("text", "原文"), source_ids, settings.source),
        (Wording("translation", "译文"), target_ids, settings.target),
    ):
        if side.unknown_id in ids:
            yield Wording(
                f"Part of the {role.english} is outside the model's vocabulary, "
                "and is read as the unknown token.",
                f"{role.chinese}有一部分不在模型的词表里，被当作未知词元读入。",
            )
    if target_ids[-1] != settings.target.end_id:
        yield Wording(
            f"The model wrote no end token, and was stopped after {len(target_ids)} tokens.",
            f"模型没有写出结束词元，写满 {len(target_ids)} 个词元后被截停。",
        )


def translating_differs(usual: str) -> Wording:
    return Wording(
        f"Translating gives “{usual}” instead. It may guard codes and numbers, apply a glossary, split "
        "a long sentence or retry. This is the model on its own, in float32.",
        f"正式翻译得到的是“{usual}”。正式翻译可能会保护代码和数字、使用术语表、拆分长句或重试。"
        "这里显示的是模型本身以 float32 运行的结果。",
    )


def not_first_choice(own: str) -> Wording:
    return Wording(
        f"This translation is not the model's own first choice. On its own, in float32, it writes “{own}”.",
        f"这句译文不是模型自己的首选。模型本身以 float32 运行时，写出的是“{own}”。",
    )
