"""Graph files: GML and edge lists in, an edge list out."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phasefleet import limits
from phasefleet.errors import InputError
from phasefleet.graph.graph import Graph
from phasefleet.graph.listing import FormatError, GraphFile, assemble
from phasefleet.graph.readers.matrices import from_matrix
from phasefleet.graph.readers.records import from_networkx

COMPLETE_MARK = "# complete graph: every pair of the nodes below is joined"
COLUMN_TITLES = {"source", "from", "node1", "target", "to", "node2"}


__all__ = ["GraphFile", "from_python", "read_graph", "write_graph"]


def from_python(source: Any, directed: bool | None = None, weights: bool = True) -> GraphFile:
    """A NetworkX graph, a SciPy sparse matrix or a NumPy array."""
    try:
        if hasattr(source, "is_directed"):
            return assemble(from_networkx(source, weights), directed, weights)
        return assemble(from_matrix("matrix", source, weights), directed, weights)
    except FormatError as error:
        raise InputError(f"graph: {error}") from None


def read_graph(path: Path, directed: bool | None = None, weights: bool = True) -> GraphFile:
    """`directed` overrides what the file says."""
    try:
        if path.stat().st_size > limits.GRAPH_FILE_BYTES:
            raise InputError(f"{path} is past the limit of {limits.GRAPH_FILE_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"cannot read {path}: {getattr(error, 'strerror', 'it is not UTF-8 text')}"
        ) from None
    found = (_read_gml if path.suffix.lower() == ".gml" else _read_edge_list)(path, text, directed)
    if not found.graph.size:
        raise InputError(f"{path} holds no nodes")
    return found if weights else GraphFile(replace(found.graph, weights=None), found.labels)


def write_graph(path: Path, graph: Graph, labels: Sequence[str]) -> None:
    """Every node comes first, on a line of its own, so that order and isolated nodes survive."""
    kind = "# directed: a line `a b weight` means that b hears a" if graph.directed else "# undirected"
    with path.open("w", encoding="utf-8") as file:
        print(COMPLETE_MARK if graph.complete else kind, *labels, sep="\n", file=file)
        if graph.complete:
            return
        once = slice(None) if graph.directed else graph.sources < graph.listeners
        columns = (part[once].tolist() for part in (graph.sources, graph.listeners, graph.arc_weights))
        file.writelines(
            f"{labels[a]} {labels[b]} {weight!r}\n" for a, b, weight in zip(*columns, strict=True)
        )


def _read_gml(path: Path, text: str, directed: bool | None) -> GraphFile:
    import networkx as nx

    try:
        # Declared a multigraph, because published files repeat edges and NetworkX refuses them otherwise.
        text = re.sub(r"\bmultigraph\s+\d", "", text)
        found = nx.parse_gml(re.sub(r"(\bgraph\s*\[)", r"\1 multigraph 1", text, count=1), label="id")
        edges = [
            (a, b, float(data.get("weight", data.get("value", 1)))) for a, b, data in found.edges(data=True)
        ]
    except (nx.NetworkXError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not valid GML: {error}") from None
    labels = [str(data.get("label", node)) for node, data in found.nodes(data=True)]
    number = {node: index for index, node in enumerate(found)}
    table = np.array([(number[a], number[b], weight) for a, b, weight in edges]).reshape(-1, 3)
    directed = found.is_directed() if directed is None else directed
    speakers, listeners = table[:, :2].T.astype(np.int64)
    weights = table[:, 2] if (table[:, 2] != 1).any() else None
    return GraphFile(Graph.from_edges(len(labels), speakers, listeners, weights, directed), labels)


def _read_edge_list(path: Path, text: str, directed: bool | None) -> GraphFile:
    number: dict[str, int] = {}
    ends: list[int] = []
    weights: list[float] = []
    says_directed = False
    for line_number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith(("#", "%")):
            says_directed |= bool(re.match(r"[#%\s]*(directed|asym)\b", line, re.IGNORECASE))
            continue
        fields = line.partition("#")[0].replace(",", " ").replace(";", " ").split()
        if not fields or (not number and {field.lower() for field in fields[:2]} <= COLUMN_TITLES):
            continue
        nodes = [number.setdefault(field, len(number)) for field in fields[:2]]
        if len(fields) > 1:
            ends += nodes
            weights.append(_weight(fields, f"{path}, line {line_number}"))
    labels = list(number)
    if text.startswith(COMPLETE_MARK):
        return GraphFile(Graph(len(labels), complete=True), labels)
    indices = np.array(ends, np.int64)
    if all(label.isdecimal() for label in labels):
        order = np.argsort([int(label) for label in labels])
        labels, indices = [labels[index] for index in order], np.argsort(order)[indices]
    given = np.array(weights) if any(weight != 1 for weight in weights) else None
    directed = says_directed if directed is None else directed
    return GraphFile(Graph.from_edges(len(labels), indices[::2], indices[1::2], given, directed), labels)


def _weight(fields: list[str], place: str) -> float:
    try:
        (weight,) = map(float, fields[2:] or ["1"])
    except ValueError:
        weight = math.nan
    if not math.isfinite(weight):
        raise InputError(f"{place}: expected `a b` or `a b weight`, got `{' '.join(fields)[:60]}`")
    return weight
