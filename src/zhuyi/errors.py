"""The one exception for mistakes that a user can mend."""

import importlib.util


class ZhuyiError(Exception):
    """Bad input, a bad setting or a missing part. The message names the cause and the remedy."""


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Stop with the install command unless `module`, which the optional `extra` brings, is there."""
    if importlib.util.find_spec(module) is None:
        raise ZhuyiError(
            f"{purpose} needs {module}, which is not installed. "
            f'In the Zhuyi source folder, run: pip install ".[{extra}]"'
        )
