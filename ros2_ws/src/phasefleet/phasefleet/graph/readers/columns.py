"""Which rows of an edge list are its titles and header, and which column is which."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from phasefleet.graph.listing import quoted
from phasefleet.graph.readers.preface import KONECT, MOST_TITLES, Preface
from phasefleet.graph.readers.records import WEIGHT_NAMES, squeezed
from phasefleet.graph.readers.table import Table, flags, is_number, matches

_NOUN = r"(node|vertex|robot|agent)?(id|name|label)?"
SPEAKER = rf"{_NOUN}(source|src|from|start|origin|sender|speaker|tail|parent|pre|ego){_NOUN}"
LISTENER = rf"{_NOUN}(target|tgt|dst|dest|destination|to|end|receiver|listener|head|child|post|alter){_NOUN}"
# These could also be the names of nodes, so they count only if no later row uses them.
SHORT_PAIRS = {("u", "v"), ("i", "j"), ("node1", "node2"), ("nodea", "nodeb"), ("v1", "v2"), ("id1", "id2")}
NOT_WEIGHTS = r"|unnamed\d*|(edge)?(id|key|index|label|name|type|layer)|.*(time|date|year|unix).*|ts?"
MEND = "put a line `source target` above the edges, or # before this line if it is no edge"


@dataclass(frozen=True)
class Columns:
    speaker: int = 0
    listener: int = 1
    weight: int | None = None
    direction: int | None = None  # Gephi's Type


def named_ends(names: list[str]) -> tuple[int, int] | None:
    plain = [squeezed(name) for name in names[:100]]
    speakers, listeners = (
        [index for index, name in enumerate(plain) if re.fullmatch(role, name)]
        for role in (SPEAKER, LISTENER)
    )
    if not speakers or not listeners:
        return None
    # `start` and `end` are often times, beside the real `source` and `target`.
    speaker, listener = (
        min(found, key=lambda at: plain[at] in ("start", "end")) for found in (speakers, listeners)
    )
    return speaker, listener


def find_header(table: Table) -> int | None:
    """The row that names the two ends of an edge."""
    for index in range(min(len(table), MOST_TITLES + 1)):
        names, below = table.row(index), table[index + 1 :]
        if table.separator == " " and len(below) and len(names) > below.usual_width:
            continue  # a title, such as `Links from one robot to another`
        if ends := named_ends(names):
            generic = squeezed(names[ends[0]]) == "from" or {*map(squeezed, names)} >= {"source", "target"}
            if generic or not _recurs([names[end] for end in ends], below):
                return index
        elif tuple(map(squeezed, names[:2])) in SHORT_PAIRS and _is_header(table[index:]):
            return index
    return None


def lay_out(table: Table, header: int | None, preface: Preface, notes: list[str]) -> tuple[Table, list[str]]:
    """The rows that are edges, and the names of the columns if there are any."""
    first = _first_edge(table) if header is None else header + 1
    if (
        header is None
        and first
        and 0 <= table.usual_width - table.widths[first - 1] <= 1 < table.widths[first - 1]
    ):
        header = first - 1
    if header is None and _is_header(table[first:]):
        header, first = first, first + 1
    preface.add_titles(table[: first if header is None else header], notes)
    body = table[first:]
    if not len(body):
        raise table.error(-1, f"no edges follow {table.text(-1)}")
    if header is None:
        names = commented_header(body, preface)
        if not names:
            _refuse_doubtful_first_row(body, preface)
        return body, names
    names = table.row(header)
    notes.append(f"Read line {table.lines[header]}, {table.text(header)}, as the header.")
    repeated = flags(pc.equal(body.block([0]), names[0])) & flags(pc.equal(body.block([1]), names[1]))
    if repeated.any():
        notes.append(f"Skipped the header again at line {body.lines[repeated.argmax()]}.")
        body = body[~repeated]
    if len(body) and _counts_rows(body):
        # R's `write.table` gives the row numbers no title, and pandas gives them a blank one.
        if body.widths.min() == len(names) + 1 and table.lengths[header] == len(names) and names[0]:
            return body.without_first_column(), names
        if not names[0] and len(names) > 2:
            return body.without_first_column(), names[1:]
    return body, names


def commented_header(table: Table, preface: Preface) -> list[str]:
    for _, comment in reversed(preface.lines):
        names = re.split(r"\s*[,;|\t]\s*|\s+", re.sub(r"^\W+(columns:)?\s*", "", comment.strip()))
        if len(names) == table.usual_width and named_ends(names):
            return names
    return []


def choose_columns(
    body: Table, names: list[str], preface: Preface, weights: bool, notes: list[str]
) -> Columns:
    if not names:
        return Columns(weight=_unnamed_weight(body, preface, notes))
    ends = named_ends(names) or (0, 1)
    if squeezed(names[ends[1]]) == "weight":
        raise body.error(0, f"an edge needs two nodes, but the column after {quoted(names[0])} holds weights")
    others = {index: squeezed(name) for index, name in enumerate(names) if index not in ends}
    direction = next(
        (
            index
            for index, name in others.items()
            if name in ("type", "direction") and matches(body.block([index]), "(?i)^(un)?directed$").any()
        ),
        None,
    )
    best = next((name for name in WEIGHT_NAMES if name in others.values()), None)
    found = [index for index, name in others.items() if name == best] or [
        index
        for index, name in others.items()
        if not re.fullmatch(NOT_WEIGHTS, name) and np.isfinite(body.numbers([index])).mean() >= 0.5
    ]
    found = [index for index in found if weights and matches(body.block([index]), ".").any()]
    if len(found) > 1:
        choices = " or ".join(quoted(names[index]) for index in found[:6])
        mend = "name one column `weight`, or set `weights: false`"
        raise body.error(0, f"ambiguous: the weight could be {choices}; {mend}")
    if found:
        notes.append(f"Weights come from the column {quoted(names[found[0]])}.")
    if ignored := [quoted(names[index]) for index in others if index not in (*found, direction)]:
        notes.append(f"Ignored the columns {', '.join(ignored[:8])}.")
    return Columns(*ends, found[0] if found else None, direction)


def _unnamed_weight(body: Table, preface: Preface, notes: list[str]) -> int | None:
    width = body.usual_width
    if width < 3:
        return None
    last = body.numbers([width - 1])
    # Whole seconds since 1970, from 1986 to 2096.
    is_time = bool(((last > 5e8) & (last < 4e9) & (last % 1 == 0)).all())
    if is_time or (width == 4 and preface.search(KONECT)):
        notes.append(f"Ignored column {width}, which holds times.")
        width -= 1
    if width > 3:
        raise body.error(
            0,
            f"ambiguous: {body.usual_width} columns and {len(body):,} rows are neither a square matrix nor "
            "`source target weight`; if it is an edge list, name its columns in a first line",
        )
    return 2 if width == 3 else None


def _first_edge(table: Table) -> int:
    """Leading rows are titles if they are shaped unlike the rest and name none of its nodes."""
    later = table[len(table) // 2 :][:200]
    width = table.usual_width
    numeric = np.flatnonzero(np.isfinite(later.numbers(range(min(width, 4)))).all(axis=0))
    for index in range(min(len(table) - 1, MOST_TITLES + 1)):
        row, below = table.row(index), table[index + 1 :]
        if len(row) == width and not row[0] and _counts_rows(below):
            return index + 1  # pandas' header, which may be numbers
        fits = len(row) == width and (not len(numeric) or any(is_number(row[column]) for column in numeric))
        if fits or all(map(is_number, row[:2])) or (len(row) > 1 and _names_nodes(row, below)):
            return index
    return min(len(table) - 1, MOST_TITLES + 1)


def _names_nodes(row: list[str], below: Table) -> bool:
    """A sentence may hold a node's name by chance, but not where a row of the table would."""
    return len(row) <= below.usual_width + 1 and _recurs(row[:2], below)


def _recurs(names: list[str], below: Table) -> bool:
    ends = below.block([0, 1])
    return any(flags(pc.equal(ends, name)).any() for name in names)


def _is_header(table: Table) -> bool:
    """Whether the first row names the columns in words of its own, such as `gene_a gene_b`."""
    if len(table) < 2 or table.widths[0] < 2:
        return False
    row, below = table.row(0), table[1:]
    first, second = row[:2]
    if any(map(is_number, row)) or _recurs([first, second], below):
        return False
    stem = first[: next((at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), 0)]
    ends = squeezed(first[len(stem) :]), squeezed(second[len(stem) :])
    if ends in (("u", "v"), ("i", "j")) or (stem and ends in (("1", "2"), ("a", "b"))):
        return len(row) > 2 or not stem or not flags(pc.starts_with(below.block([0, 1]), stem)).any()
    return False


def _refuse_doubtful_first_row(body: Table, preface: Preface) -> None:
    if len(body) < 3 or body.widths[0] < 2:
        return
    row, below = body.row(0), body[1:]
    if all(re.fullmatch(r"\d{1,18}", cell) for cell in row) and len(row) == 2 and int(row[1]) == len(below):
        ids = below.numbers([0, 1])
        if int(row[0]) - ids.max() in (0, 1) and not preface.counts()[0]:
            doubt = "an edge, or the numbers of nodes and edges"
            raise body.error(0, f"ambiguous: {body.text(0)} could be {doubt}; {MEND}")
    is_words = all(re.fullmatch(r"[^\W\d]\D+", cell) for cell in row[:2]) and not any(map(is_number, row))
    if is_words and not _recurs(row[:2], below):
        raise body.error(0, f"ambiguous: {body.text(0)} could be a header or an edge on its own; {MEND}")


def _counts_rows(body: Table) -> bool:
    return bool((np.diff(body.numbers([0]).ravel(), prepend=-1) > 0).all())
