"""How good translations are: BLEU and chrF, with their uncertainty."""

from zhuyi.evaluation.scores import Scores
from zhuyi.evaluation.systems import evaluate

__all__ = ["Scores", "evaluate"]
