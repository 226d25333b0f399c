"""A benchmark translates the same sentences again and again, which a real document never does."""

import functools
import gc


def forget_texts() -> None:
    """Empty the caches of what was worked out about sentences and words. What is only loaded once stays."""
    for each in gc.get_objects():
        if type(each) is functools._lru_cache_wrapper and (each.cache_info().maxsize or 0) >= 1000:
            each.cache_clear()
