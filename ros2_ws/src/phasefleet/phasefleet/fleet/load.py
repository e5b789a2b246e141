"""From a fleet file to a checked fleet."""

import math
import os
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from phasefleet.errors import Key, SettingError
from phasefleet.fleet.checks import check_fleet
from phasefleet.fleet.document import Document, read_document
from phasefleet.fleet.fleet import Fleet
from phasefleet.fleet.overrides import overridden
from phasefleet.fleet.policies import entry
from phasefleet.fleet.roster import enrol
from phasefleet.fleet.schema import FleetFile

FleetLike = Fleet | str | os.PathLike[str] | Mapping[str, Any]

EXPECTED = {
    "float_type": "a number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "string_type": "text",
    "list_type": "a list in [brackets]",
    "tuple_type": "a list in [brackets]",
    "dict_type": "settings as {key: value}",
    "model_type": "settings as {key: value}",
    "string_pattern_mismatch": "a ROS name: letters, digits and _, with / between the parts",
}


def load(fleet: FleetLike, overrides: Mapping[str, Any] | None = None) -> Fleet:
    """Read and check a fleet: a fleet file's path, the same settings as a dict, or a loaded fleet.

    `overrides` maps dotted keys to values, like `--set`. Raises `InputError` for bad input.
    """
    if isinstance(fleet, Fleet) and not overrides:
        return fleet
    return resolve(overridden(as_document(fleet), overrides or {}))


def as_document(fleet: FleetLike) -> Document:
    if isinstance(fleet, Fleet):
        return fleet.document
    return Document(dict(fleet)) if isinstance(fleet, Mapping) else read_document(Path(fleet))


def resolve(document: Document) -> Fleet:
    with document.locating():
        settings = validate(document)
        fleet = Fleet(document, settings, *enrol(settings, document.folder))
        check_fleet(fleet)
    return fleet


def validate(document: Document) -> FleetFile:
    """The keys alone, with no graph built. Raises `SettingError`."""
    try:
        return FleetFile.model_validate(document.data, context={"folder": document.folder})
    except ValidationError as errors:
        error = errors.errors()[0]
    key: Key = error["loc"]
    if key[:2] == ("policy", 0) and not isinstance(entry(document.data, "policy"), list):
        key = ("policy", *key[2:])
    if error["type"] == "key":
        key = (*key, error["ctx"]["key"])
    raise SettingError(key, _problem(error))


def _problem(error: ErrorDetails) -> str:
    given, sort, bounds = error["input"], error["type"], error.get("ctx", {})
    if sort == "key":
        return error["msg"]
    if sort == "missing":
        return "this is missing; add it"
    if isinstance(given, float) and not math.isfinite(given):
        return f"got {'NaN' if math.isnan(given) else given}; give a finite number"
    if sort in ("less_than_equal", "less_than"):
        return f"{reprlib.repr(given)} is past the limit of {next(iter(bounds.values())):,.15g}; lower it"
    got = "nothing" if given is None else reprlib.repr(given)
    if sort in EXPECTED:
        return f"expected {EXPECTED[sort]}, got {got}"
    return f"{error['msg'].replace('Input should be', 'expected')}, got {got}"
