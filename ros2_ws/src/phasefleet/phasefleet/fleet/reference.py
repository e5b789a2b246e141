"""The fleet file's JSON Schema."""

from typing import Any

from phasefleet.fleet.schema import FleetFile


def json_schema() -> dict[str, Any]:
    return FleetFile.model_json_schema()
