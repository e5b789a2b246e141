"""The two ways a command can go wrong, which decide its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches

Key = tuple[str | int, ...]


class InputError(ValueError):
    """Something the user gave is wrong, and nothing has started. Exit status 2."""


class SettingError(InputError):
    """A problem with one key of the fleet file. The loader adds the file and line."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(f"{'.'.join(map(str, key))}: {problem}")
        self.key = key
        self.problem = problem


class RunError(RuntimeError):
    """A valid run could not start or finish. Exit status 1."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The mend for an unknown word: its nearest match, or the choices."""
    choices = list(known)
    if close := get_close_matches(word, choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(choices[:24])}{', …' if len(choices) > 24 else ''}"
