"""Training: from sentence pairs to a model folder. It needs the `train` extra."""

from zhuyi.errors import require_extra

require_extra("train", "torch", "Training")

from zhuyi.support.notices import Note  # noqa: E402
from zhuyi.training.events import Progress, Score, Validation  # noqa: E402
from zhuyi.training.train import TrainingResult, train  # noqa: E402

__all__ = ["Note", "Progress", "Score", "TrainingResult", "Validation", "train"]
