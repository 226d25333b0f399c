"""Text to text: split, protect, batch, decode, restore and check."""

from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.results import Match, Sentence, Translation, TranslationWarning
from zhuyi.translation.translator import Translator, load

__all__ = ["Alignment", "Match", "Sentence", "Translation", "TranslationWarning", "Translator", "load"]
