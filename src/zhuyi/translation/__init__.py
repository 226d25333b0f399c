"""Text to text: split, protect, batch, decode, restore and check."""

from zhuyi.translation.alignment.attention import Alignment
from zhuyi.translation.results import Sentence, Translation, TranslationWarning
from zhuyi.translation.translator import Translator, load

__all__ = ["Alignment", "Sentence", "Translation", "TranslationWarning", "Translator", "load"]
