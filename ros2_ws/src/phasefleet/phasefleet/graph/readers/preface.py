"""What the comments and titles above a table say about it."""

import re
from dataclasses import dataclass

from phasefleet.graph.listing import FormatError, quoted
from phasefleet.graph.readers.table import Table

MOST_TITLES = 10

UNDIRECTED = r"\b(un|non-?|not )directed\b|\bdirected\W+(false|no|0)\b|^\W*(sym|bip)\b"
DIRECTED = r"(?<![-\w])directed\b|^\W*asym\b"
KONECT = r"^%\s*(sym|asym|bip)\b"


@dataclass
class Preface:
    lines: list[tuple[int, str]]
    directed: bool | None = None

    def search(self, pattern: str) -> tuple[int, re.Match[str]] | None:
        found = ((line, re.search(pattern, text[:500], re.IGNORECASE)) for line, text in self.lines)
        return next(((line, match) for line, match in found if match), None)

    def add_titles(self, titles: Table, notes: list[str]) -> None:
        for index in range(len(titles)):
            self.lines.append((int(titles.lines[index]), " ".join(titles.row(index))))
            notes.append(f"Skipped line {titles.lines[index]}, {titles.text(index)}, as a title.")

    def direction(self, notes: list[str]) -> bool | None:
        """A line that begins with the word outranks prose that mentions it."""
        if self.directed is not None:
            return self.directed
        for opening in (r"\W*((un)?directed|a?sym|bip)\b", ""):
            said = {
                not re.search(f"(?i){UNDIRECTED}", text): (line, text)
                for line, text in reversed(self.lines)
                if re.match(f"(?i){opening}", text) and re.search(f"(?i){UNDIRECTED}|{DIRECTED}", text)
            }
            if len(said) > 1:
                problem = f"ambiguous: this line says directed but line {said[False][0]} says undirected"
                raise FormatError(f"{problem}; remove one", said[True][0])
            for directed, (line, text) in said.items():
                notes.append(f"Read as {'' if directed else 'un'}directed: line {line} says {quoted(text)}.")
                return directed
        return None

    def counts(self) -> tuple[int, int | None, int | None]:
        """The line that declares how many nodes and edges follow, and those numbers (SNAP, KONECT)."""
        if self.search(KONECT) and (found := self.search(r"^%\s*(\d+)\s+(\d+)\s+\d+\s*$")):
            return found[0], None if self.search(r"^%\s*bip\b") else int(found[1][2]), int(found[1][1])
        nodes, edges = (self.search(rf"\b{noun}:\s*(\d{{1,18}})(?![.,]?\d)") for noun in ("nodes", "edges"))
        if nodes and edges:
            return edges[0], int(nodes[1][1]), int(edges[1][1])
        return 0, None, None
