"""Writing a file so that no reader, and no crash, finds half of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A hidden path to write to, which becomes `path` if the block ends without an error."""
    draft = path.with_name(f".{path.name}.draft")
    yield draft
    draft.replace(path)
