"""A fleet file as plain data that remembers where each key was written."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phasefleet import limits
from phasefleet.errors import InputError, Key, SettingError, unreadable
from phasefleet.fleet.reader import Reader, place_key


@dataclass(frozen=True)
class Document:
    data: dict[str, Any]
    source: str = "fleet"
    folder: Path = field(default_factory=Path.cwd)
    places: dict[Key, str] = field(default_factory=dict)

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Leads any `SettingError` with the place of its key, or of the nearest key above it."""
        try:
            yield
        except SettingError as error:
            key = place_key(error.key)
            while key and key not in self.places:
                key = key[:-1]
            raise InputError(f"{self.places.get(key, self.source)}: {error}") from None


def read_document(path: Path) -> Document:
    content = read_bounded(path, "put long edge lists in a graph file")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None
    reader = Reader(str(path))
    data = reader.read(text)
    if data is None:
        raise InputError(
            f"{path}, line 1: the file holds no settings; `phasefleet init` writes one to start from"
        )
    if not isinstance(data, dict):
        raise InputError(
            f"{path}, line 1: expected settings such as `robots: 6`, one to a line, with a space after the colon"
        )
    return Document(data, str(path), path.resolve().parent, reader.places)


def read_bounded(path: Path, mend: str) -> bytes:
    """A fleet file or a policy file. `mend` says what to do about one that is too large."""
    try:
        with path.open("rb") as file:
            content = file.read(limits.FLEET_FILE_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(content) > limits.FLEET_FILE_BYTES:
        raise InputError(f"{path} is past the limit of {limits.FLEET_FILE_BYTES:,} bytes; {mend}")
    return content


def beside(folder: Path, written: str) -> Path:
    """A file that a fleet file in `folder` names, perhaps with `~` or Windows' separators."""
    if "\0" in written:
        raise InputError(f"{written!r} is not a file's name; inside double quotes, write / and not \\")
    path = Path(written.replace("\\", "/"))
    try:
        return folder / path.expanduser()
    except RuntimeError:  # no such user, so the ~ is part of the name
        return folder / path
