"""Graphs from files and from other libraries. Each format's library is imported only when it is met."""

import gzip
import io
import re
import zlib
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from phasefleet import limits
from phasefleet.errors import InputError, unreadable
from phasefleet.graph.listing import FormatError, GraphFile, Listing, assemble
from phasefleet.graph.readers import matrices, records, saved
from phasefleet.graph.readers.saved import write_graph

__all__ = ["GraphFile", "from_python", "read_graph", "write_graph"]

_COMMENTS = r"(?:\s|[#%].*\n|//.*\n|/\*(?s:.*?)\*/)*+"

# (module, function, suffixes, how such a file begins). The beginning outranks the suffix.
BINARY_FORMATS = (
    ("markup", "read_markup", (".graphml", ".gexf", ".xml"), rb"(\xef\xbb\xbf)?\s*<(\?xml|graphml|gexf)"),
    ("matrices", "read_matlab", (".mat",), rb"MATLAB \d"),
    ("matrices", "read_numpy", (".npy", ".npz"), rb"\x93NUMPY"),
)
TEXT_FORMATS = (
    ("matrices", "read_matrix_market", (".mtx", ".mm"), r"\s*%+ ?matrixmarket"),
    ("pajek", "read_pajek", (".paj", ".pajek"), _COMMENTS + r"\*(vertices|network)\b"),
    ("gml", "read_gml", (".gml",), _COMMENTS + r'((creator|version)\s+[\d"].*\s+)*graph\s*\['),
    ("dot", "read_dot", (".dot", ".gv"), _COMMENTS + r'(strict\s+)?(di)?graph\b\s*(\w+|".*")?\s*\{'),
    ("text", "read_adjacency_list", (".adjlist",), "(?!)"),
)
UNREAD = {
    (".xlsx", ".xls", ".ods", ".numbers"): "save the sheet as CSV",
    (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z"): "unpack it first",
    (".yaml", ".yml"): "save it as GraphML or CSV, or use `phasefleet check` on a fleet file",
    (".json", ".pkl", ".pickle", ".gpickle", ".g6", ".metis"): "save it as GraphML or CSV",
}


def read_graph(path: Path, directed: bool | None = None, weights: bool = True) -> GraphFile:
    """`directed` overrides what the file says. Without `weights`, every edge has weight 1."""
    try:
        return _read(path, directed, weights)
    except FormatError as error:
        raise InputError(f"{path}{f', line {error.line}' if error.line else ''}: {error}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def from_python(source: Any, directed: bool | None = None, weights: bool = True) -> GraphFile:
    """A NetworkX graph, a SciPy sparse matrix or a NumPy array."""
    try:
        if hasattr(source, "is_multigraph"):
            return assemble(records.from_networkx(source, weights), directed, weights)
        if isinstance(source, np.ndarray) or hasattr(source, "tocoo"):
            return assemble(matrices.from_matrix("matrix", source, weights), directed, weights)
    except FormatError as error:
        raise InputError(f"graph: {error}") from None
    raise InputError(
        f"graph: expected a NetworkX graph, SciPy matrix or NumPy array, got {type(source).__name__}"
    )


def _read(path: Path, directed: bool | None, weights: bool) -> GraphFile:
    is_packed = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if is_packed else path).suffix.lower()
    for suffixes, mend in UNREAD.items():
        if suffix in suffixes:
            raise FormatError(f"{suffix} files are not read; {mend}")
    data = _contents(path, is_packed)
    if reader := _reader(BINARY_FORMATS, data, suffix):
        return assemble(reader(data, weights), directed, weights)
    text = _decoded(data)
    if text.startswith(saved.MARK):
        return saved.read_saved(text, directed, weights)
    reader = _reader(TEXT_FORMATS, text, suffix) or _imported("text", "read_text")
    listing: Listing = reader(text, weights)
    return assemble(listing, directed, weights)


def _contents(path: Path, is_packed: bool) -> bytes:
    too_large = FormatError(f"it is past the limit of {limits.GRAPH_FILE_BYTES:,} bytes")
    if path.stat().st_size > limits.GRAPH_FILE_BYTES:
        raise too_large
    with gzip.open(path) if is_packed else path.open("rb") as file:
        data = file.read(limits.GRAPH_FILE_BYTES + 1)
    if len(data) > limits.GRAPH_FILE_BYTES:
        raise too_large
    if not data.strip():
        raise FormatError("the file is empty", 1)
    return data


def _decoded(data: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise FormatError(
            "this is not UTF-8 text; save it as UTF-8", data.count(b"\n", 0, error.start) + 1
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise FormatError("it holds zero bytes, so it is damaged or not UTF-8 text", line)
    return text


def _reader(formats: Any, content: Any, suffix: str) -> Any:
    by_content = [entry for entry in formats if re.match(entry[3], content[:20_000], re.IGNORECASE)]
    found = by_content or [entry for entry in formats if suffix in entry[2]]
    return _imported(*found[0][:2]) if found else None


def _imported(module: str, function: str) -> Any:
    return getattr(import_module(f"phasefleet.graph.readers.{module}"), function)
