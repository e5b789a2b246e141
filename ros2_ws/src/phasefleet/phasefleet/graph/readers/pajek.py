"""Pajek's .net files.

NetworkX's reader is not used: it drops `*Edges` that follow `*Arcs`, skips list sections and merges
vertices that share a label, each without a word.
"""

import re
from collections.abc import Iterator

import numpy as np

from phasefleet.arrays import Floats, Ints
from phasefleet.graph.listing import FormatError, Listing, check_size, quoted
from phasefleet.graph.readers.edge_list import read_weights
from phasefleet.graph.readers.records import choose_labels
from phasefleet.graph.readers.table import Table, matches, split_cells, split_lines

EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


def read_pajek(text: str, weights: bool) -> Listing:
    table = split_cells(*split_lines(text)[:2], " ")
    notes: list[str] = []
    labels: dict[int, object] = {}
    parts: list[tuple[Ints, Floats, str]] = []
    for heading, rows in _sections(table):
        kind = heading.row(0)[0][1:].lower()
        if kind in ("partition", "vector", "cluster", "permutation"):
            notes.append(f"Ignored everything from {heading.text(0)} on.")
            break
        if kind == "vertices" and not labels:
            labels = _vertices(heading, rows)
        elif kind in EDGE_SECTIONS and labels:
            parts.append((*_edges(kind, heading, rows, len(labels), weights, notes), kind))
        elif kind != "network" or labels:
            raise heading.error(
                0, f"expected one *Vertices, then *Edges, *Arcs or *Matrix; got {heading.text(0)}"
            )
    if not parts:
        raise FormatError("cut short: it has no *Edges, *Arcs or *Matrix", text.rstrip().count("\n") + 1)
    ends, values = (np.concatenate([part[index] for part in parts]) for index in (0, 1))
    listing = Listing("Pajek", choose_labels(labels, notes), ends[:, 0], ends[:, 1], values, notes=notes)
    if {kind for _, _, kind in parts} == {"matrix"}:
        listing.is_matrix = True
    else:
        listing.set_directions(
            np.concatenate([np.full(len(part[0]), "edges" not in part[2]) for part in parts])
        )
    return listing


def _sections(table: Table) -> Iterator[tuple[Table, Table]]:
    starts = np.flatnonzero(matches(table.block([0]), r"^\*")).tolist()
    if len(table) and starts[:1] != [0]:
        raise table.error(0, f"a Pajek file begins with *Vertices, got {table.text(0)}")
    for start, end in zip(starts, [*starts[1:], len(table)], strict=False):
        yield table[start : start + 1], table[start + 1 : end]


def _vertices(heading: Table, rows: Table) -> dict[int, object]:
    count = re.match(r"\S+ (\d{1,18})\b", " ".join(heading.row(0)))
    if not count or not int(count[1]):
        raise heading.error(0, "*Vertices is followed by how many there are")
    size = int(count[1])
    check_size(size, 0, int(heading.lines[0]))
    numbers = _numbers(rows, [0], size).ravel() + 1
    if len(set(numbers.tolist())) < len(numbers):
        again = np.setdiff1d(np.arange(len(numbers)), np.unique(numbers, return_index=True)[1])[0]
        raise rows.error(again, f"vertex {numbers[again]} is listed twice")
    named = dict(zip(numbers.tolist(), rows.block([1]).to_pylist(), strict=True))
    return {number: named.get(number) for number in range(1, size + 1)}


def _numbers(rows: Table, columns: list[int], size: int) -> Ints:
    """Vertices as positions from 0."""
    values = rows.numbers(columns)
    wrong = ~((values >= 1) & (values <= size) & (values % 1 == 0)).all(axis=1)
    if wrong.any():
        wanted = "two vertices" if len(columns) > 1 else "a vertex"
        raise rows.error(
            wrong.argmax(), f"expected {wanted} from 1 to {size:,}, got {rows.text(int(wrong.argmax()))}"
        )
    return values.astype(np.int64) - 1


def _edges(
    kind: str, heading: Table, rows: Table, size: int, weights: bool, notes: list[str]
) -> tuple[Ints, Floats]:
    if kind == "matrix":
        if len(rows) != size or (rows.widths != size).any():
            last = rows if len(rows) else heading
            raise last.error(-1, f"*Matrix needs {size} rows of {size} values; is it cut short?")
        matrix = rows.numbers(range(size), notes)
        if (wrong := np.isnan(matrix).any(axis=1)).any():
            raise rows.error(wrong.argmax(), "a value in this row is not a finite number")
        return np.argwhere(matrix), matrix[matrix != 0]
    if kind.endswith("list"):
        lists = [
            _numbers(rows[rows.widths > at], [0, at], size) for at in range(1, rows.widths.max(initial=0))
        ]
        ends = np.concatenate([np.zeros((0, 2), np.int64), *lists])
        return ends, np.ones(len(ends))
    ends, values = _numbers(rows, [0, 1], size), np.ones(len(rows))
    declared = heading.row(0)[1:2]
    if declared and re.fullmatch(r"\d{1,18}", declared[0]) and int(declared[0]) > len(rows):
        last = rows if len(rows) else heading
        raise last.error(-1, f"cut short: {quoted(' '.join(heading.row(0)))} is followed by {len(rows):,}")
    if weights:
        # Drawing options, such as `c Blue`, may stand where the weight would.
        given = (rows.widths > 2) & ~(matches(rows.block([2]), "^[a-zA-Z]{1,3}$") & (rows.widths > 3))
        values[given] = read_weights(rows[given], 2, notes)
    return ends, values
