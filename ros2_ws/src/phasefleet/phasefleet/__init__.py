"""Heading coordination for robot fleets. api.py holds the functions offered here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phasefleet.errors import InputError, RunError

if TYPE_CHECKING:
    from phasefleet.api import check, export, load, run, sweep, write_report

__version__ = "0.1.0"
__all__ = ["InputError", "RunError", "check", "export", "load", "run", "sweep", "write_report"]


def __getattr__(name: str) -> Any:
    # On first use, so that a node or a serial link pays only for what it imports.
    if name not in __all__:
        raise AttributeError(f"module 'phasefleet' has no attribute '{name}'")
    return getattr(import_module("phasefleet.api"), name)
