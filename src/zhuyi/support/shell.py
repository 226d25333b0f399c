"""Commands that are printed for the user to paste."""

import platform
import re
import shlex


def command_line(*words: object) -> str:
    """Quoted for this system's shell. Windows's cmd takes single quotation marks for part of a name."""
    if platform.system() != "Windows":
        return shlex.join(map(str, words))
    return " ".join(map(_for_windows, map(str, words)))


def _for_windows(word: str) -> str:
    """`subprocess.list2cmdline` would leave & and ( bare, since it quotes for a program and not a shell."""
    if re.fullmatch(r"[\w./:=\\-]+", word):
        return word
    # Backslashes before a quotation mark would escape it.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'
