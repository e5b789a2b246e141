"""Robots' names, which are also their ROS namespaces."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

LONGEST = 64


def robot_name(label: object) -> str:
    """A label as a valid ROS name: 7 is r7, and `Zoë-2` is Zoe_2."""
    text = str(label).strip()
    if text.isascii() and text.isdecimal():
        return f"r{text.lstrip('0') or 0}"[:LONGEST]
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9]+", "_", unaccented).strip("_")
    # `fleet` is the supervisor's namespace.
    name = name if name[:1].isalpha() and name != "fleet" else f"r{name}"
    return name[:LONGEST].rstrip("_")


def distinct_names(labels: Iterable[object]) -> list[str]:
    """Names for a graph file's nodes. Labels that come out alike are told apart by their node's number."""
    names: dict[str, None] = {}
    for index, label in enumerate(labels):
        name, repeats = robot_name(label), 0
        while name in names:
            name = robot_name(f"{name[: LONGEST - 20]}_{index + repeats}")
            repeats += 1
        names[name] = None
    return list(names)


def numbering(names: Sequence[str]) -> Callable[[str], int | None]:
    """From a name to its place among `names`, or None."""
    if isinstance(names, Numbered):
        return lambda name: names.index(name) if name in names else None
    return {name: index for index, name in enumerate(names)}.get


class Numbered(Sequence[str]):
    """r0, r1, …, without storing a million strings."""

    def __init__(self, count: int) -> None:
        self._numbers = range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [f"r{number}" for number in self._numbers[index]]
        return f"r{self._numbers[index]}"

    def __contains__(self, name: object) -> bool:
        return bool(re.fullmatch(r"r(0|[1-9][0-9]*)", str(name))) and int(str(name)[1:]) in self._numbers

    def index(self, name: Any, start: int = 0, stop: int = 0) -> int:
        if name not in self:
            raise ValueError(name)
        return int(name[1:])
