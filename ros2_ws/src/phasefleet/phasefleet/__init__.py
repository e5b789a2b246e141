"""Heading coordination for robot fleets. `load`, `check`, `run` and `sweep` are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from phasefleet.errors import InputError, RunError

if TYPE_CHECKING:
    from phasefleet.api import check, load, run, sweep

__version__ = "0.1.0"
__all__ = ["InputError", "RunError", "check", "load", "run", "sweep"]


def __getattr__(name: str) -> Any:
    # On first use, so that a node or a serial link pays only for what it imports.
    if name not in __all__:
        raise AttributeError(f"module 'phasefleet' has no attribute '{name}'")
    return getattr(import_module("phasefleet.api"), name)
