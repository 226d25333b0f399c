"""What the report says, in English and in Chinese."""

from zhuyi.config import Architecture
from zhuyi.models.shapes import parameter_count
from zhuyi.models.store.description import outline
from zhuyi.training.budget import format_duration
from zhuyi.training.events import Score

_STRINGS = {
    "title": ("{}: training report", "{}：训练报告"),
    "other_language": ("中文", "English"),
    "comma": (", ", "，"),
    "translates": ("Translates", "翻译方向"),
    "direction": ("{} to {}", "{} 到 {}"),
    "network": ("Network", "网络"),
    "size": ("{}, {:,} pieces, {:.2f}M parameters", "{}，词表 {:,} 个词元，{:.2f}M 个参数"),
    "training": ("Training", "训练"),
    "work": ("{:,} pairs, {:,} steps, {}", "{:,} 个句对，{:,} 步，{}"),
    "unfinished": ("{} (not finished)", "{}（尚未完成）"),
    "tuned_from": ("Fine-tuned from", "微调自"),
    "encoder_from": ("Encoder from", "编码器来自"),
    "licence": ("Licence of that model", "该模型的许可证"),
    "best": ("Validation, greedy", "验证（贪心）"),
    "best_scores": ("BLEU {:.1f}, chrF {:.1f}, at step {:,}", "BLEU {:.1f}，chrF {:.1f}，第 {:,} 步"),
    "best_loss": ("Validation loss", "验证损失"),
    "loss_at": ("{:.3f}, at step {:,}", "{:.3f}，第 {:,} 步"),
    "score": ("Score", "得分"),
    "went_back": (
        "The loss blew up at step {:,}. The run went back to step {:,}, at {:g} times the learning rate.",
        "损失在第 {:,} 步发散。训练退回第 {:,} 步，学习率降为原定的 {:g} 倍。",
    ),
    "gave_up": (
        "The loss blew up at step {:,}, and lowering the learning rate had not helped. "
        "The run stopped, and keeps what it had saved by step {:,}.",
        "损失在第 {:,} 步发散，此前降低学习率也没有用。训练已停止，保留了到第 {:,} 步为止保存的结果。",
    ),
    "restart_advice": (
        "The learning rate was most likely too high. A new run with a lower one may give a better model.",
        "学习率很可能太高了。用较低的学习率重新训练，可能得到更好的模型。",
    ),
    "curves": ("Learning curves", "学习曲线"),
    "loss": ("Loss per token", "每个词元的损失"),
    "validation_score": ("Validation score", "验证得分"),
    "learning_rate": ("Learning rate", "学习率"),
    "speed": ("Target tokens per second", "每秒处理的译文词元"),
    "training_line": ("training", "训练"),
    "validation_line": ("validation", "验证"),
    "blew_up": ("blew up, and was undone", "发散，已退回"),
    "step": ("step", "步"),
    "examples": ("Sentences as they are learned", "例句的学习过程"),
    "source": ("Source", "原文"),
    "reference": ("Reference", "参考译文"),
    "at_step": ("Step {:,}", "第 {:,} 步"),
    "best_step": ("Step {:,} (best)", "第 {:,} 步（最佳）"),
    "settings": ("Settings", "设置"),
    "recipe": ("Recipe", "训练方案"),
    "encoder": ("Pretrained encoder", "预训练的编码器"),
    "automatic": ("automatic", "自动"),
}
_SETS = {"test": "测试集", "validation": "验证集", "general": "通用测试集"}
_ROLES = {"student": "学生模型，", "teacher": "教师模型，"}
_UNITS = str.maketrans({"h": " 小时 ", "m": " 分 ", "s": " 秒"})


class Wording:
    """In English. Call it with the name of a string, and the values for its gaps."""

    _column = 0

    def __call__(self, name: str, *values: object) -> str:
        return _STRINGS[name][self._column].format(*values)

    def network(self, config: Architecture) -> str:
        return self("size", self._outline(config), config.target_vocab_size, parameter_count(config) / 1e6)

    def duration(self, seconds: float) -> str:
        return format_duration(seconds)

    def score(self, score: Score) -> str:
        return str(score)

    def _outline(self, config: Architecture) -> str:
        return outline(config)


class _Chinese(Wording):
    _column = 1

    def duration(self, seconds: float) -> str:
        return format_duration(seconds).translate(_UNITS).strip()

    def score(self, score: Score) -> str:
        bleu, chrf = (f"{each:.1f} → " for each in score.before) if score.before else ("", "")
        speed = f"，每秒 {score.sentences_per_second:,.1f} 句" if score.sentences_per_second else ""
        return (
            f"{_ROLES.get(score.role, '')}{_SETS.get(score.name, score.name)} {score.source}-{score.target}"
            f"（{score.pairs:,} 个句对）：BLEU {bleu}{score.bleu:.1f}，chrF {chrf}{score.chrf:.1f}{speed}"
        )

    def _outline(self, config: Architecture) -> str:
        layers, width = f"{config.encoder_layers}+{config.decoder_layers} 层", f"d_model {config.d_model}"
        if config.kind == "attention_only":
            return f"只有注意力，{width}"
        if config.kind == "rnn":
            return f"{layers} {config.cell.upper()}，{'带' if config.attention else '不带'}注意力，{width}"
        pretrained = f"，预训练编码器的宽度为 {config.encoder.d_model}" if config.encoder else ""
        return (
            f"{layers}（{config.norm_position}-norm），{width}，d_ff {config.d_ff}，{config.heads} 个头，"
            f"位置编码 {config.positions}{pretrained}"
        )


ENGLISH, CHINESE = Wording(), _Chinese()
