"""A fleet file as plain data that remembers where each key was written."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from phasefleet import limits
from phasefleet.errors import InputError, Key, SettingError
from phasefleet.settings import plain

CORE_TAG = "tag:yaml.org,2002:"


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


def place_key(key: Key) -> Key:
    return tuple(map(plain, key))


def read_document(path: Path) -> Document:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.FLEET_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limits.FLEET_FILE_BYTES:
        raise InputError(
            f"{path} is past the limit of {limits.FLEET_FILE_BYTES:,} bytes; put long edge lists in a graph file"
        )
    reader = Reader(str(path))
    data = reader.read(text)
    if not isinstance(data, dict):
        raise InputError(f"{path}, line 1: expected settings such as `robots: 6`, one to a line")
    return Document(data, str(path), path.resolve().parent, reader.places)


class Reader:
    """Walks YAML's node tree itself, to keep keys as written, refuse repeats and bound what aliases expand to."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.places: dict[Key, str] = {}
        self._yaml = YAML(typ="safe", pure=True)
        self._values = 0

    def read(self, text: str) -> Any:
        try:
            root = self._yaml.compose(text)
            return None if root is None else self._value(root, (), 0)
        except MarkedYAMLError as error:
            opened = f" ({error.context}, line {error.context_mark.line + 1})" if error.context_mark else ""
            mend = (
                "indent with spaces" if "\\t" in str(error.problem) else "check the indentation and brackets"
            )
            raise InputError(
                f"{self.source}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}{opened}; {mend}"
            ) from None
        except (YAMLError, ValueError, KeyError, AssertionError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"{self.source} is not valid YAML: {str(error).splitlines()[0]}") from None
        except RecursionError:
            raise InputError(
                f"{self.source} is nested past the limit of {limits.YAML_DEPTH} levels"
            ) from None

    def _place(self, node: Node) -> str:
        return f"{self.source}, line {node.start_mark.line + 1}"

    def _value(self, node: Node, key: Key, depth: int) -> Any:
        self._values += 1
        if depth > limits.YAML_DEPTH:
            raise InputError(f"{self._place(node)}: nested past the limit of {limits.YAML_DEPTH} levels")
        if self._values > limits.YAML_VALUES:
            raise InputError(
                f"{self._place(node)}: aliases expand past the limit of {limits.YAML_VALUES:,} values"
            )
        if isinstance(node, MappingNode):
            return self._mapping(node, key, depth)
        if isinstance(node, SequenceNode):
            return [
                self._entry(item, item, (*key, str(index)), depth) for index, item in enumerate(node.value)
            ]
        if node.tag in (f"{CORE_TAG}timestamp", f"{CORE_TAG}value", f"{CORE_TAG}merge"):
            return node.value
        return self._yaml.constructor.construct_object(node)

    def _entry(self, name: Node, value: Node, key: Key, depth: int) -> Any:
        self.places[key] = self._place(name)
        return self._value(value, key, depth + 1)

    def _mapping(self, node: Node, key: Key, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for name, value in node.value:
            if name.tag == f"{CORE_TAG}merge":
                merged = self._value(value, key, depth + 1)
                for part in merged if isinstance(merged, list) else [merged]:
                    if not isinstance(part, dict):
                        raise InputError(f"{self._place(name)}: `<<` takes settings, such as `<<: *shared`")
                    inherited = part | inherited
            elif not isinstance(name.value, str):
                raise InputError(f"{self._place(name)}: a key must be a plain word")
            elif name.value in own:
                first = self.places[*key, plain(name.value)].rpartition(", ")[2]
                path = ".".join(map(str, (*key, name.value)))
                raise InputError(f"{self._place(name)}: {path}: this key is repeated from {first}; keep one")
            else:
                own[name.value] = self._entry(name, value, (*key, plain(name.value)), depth)
        return inherited | own
