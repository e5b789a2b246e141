"""A message type's definition as rosbag2 stores it, rebuilt from the Python class."""

import re
from importlib import import_module
from typing import Any

MSG_NAMES = {"double": "float64", "float": "float32", "boolean": "bool", "octet": "byte"}


def definition(kind: Any) -> bytes:
    needed: list[str] = []
    sections = [_fields(kind, needed)]
    for name in needed:
        package, _, message = name.partition("/")
        nested = getattr(import_module(f"{package}.msg"), message)
        sections.append(f"{'=' * 80}\nMSG: {name}\n{_fields(nested, needed)}")
    return "".join(sections).encode()


def _fields(kind: Any, needed: list[str]) -> str:
    lines = []
    for field, written in kind.get_fields_and_field_types().items():
        base, bracket, length = re.sub(r"sequence<(.+)>", r"\1[]", written).partition("[")
        if "/" in base and base not in needed:
            needed.append(base)
        lines.append(f"{MSG_NAMES.get(base, base)}{bracket}{length} {field}\n")
    return "".join(lines)
