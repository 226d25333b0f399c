"""The settings that a user gave through --config and --set."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from zhuyi.config import Architecture, Recipe, Settings, unknown_setting
from zhuyi.errors import ZhuyiError
from zhuyi.support.files import PathLike
from zhuyi.text.encoding import read_lines

Overrides = dict[str, object]

_DERIVED = {"source_vocab_size", "target_vocab_size", "encoder"}  # from vocab_size and --encoder
_NAMES = (*sorted(set(Architecture.__struct_fields__) - _DERIVED), *Recipe.__struct_fields__)
_NAMES += ("beam", "length_penalty")  # stored as the model's defaults

SettingsT = TypeVar("SettingsT", bound=Settings)


def read_overrides(config: PathLike | None, settings: Mapping[str, object] | None) -> Overrides:
    """One flat table, in which `settings` win. A file may group its keys under any headings."""
    overrides: Overrides = {}
    if config is not None:
        try:
            table = tomllib.loads("\n".join(read_lines(Path(config))))
        except tomllib.TOMLDecodeError as error:
            raise ZhuyiError(f'{config} is not TOML: {error}. Write lines such as norm = "rms".') from None
        for key, value in table.items():
            overrides.update(value if isinstance(value, dict) else {key: value})
    overrides.update(settings or {})
    for key in overrides:
        if key not in _NAMES:
            raise unknown_setting(key, _NAMES)
    return overrides


def overridden(settings: SettingsT, overrides: Overrides) -> SettingsT:
    """`settings` with those of the overrides that are its own."""
    return settings.updated(
        {key: value for key, value in overrides.items() if key in settings.__struct_fields__}
    )
