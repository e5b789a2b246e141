"""What the core's tests share."""

import sys
from pathlib import Path

import numpy as np

import phasefleet
from phasefleet.batch.simulation import Hooks, simulate

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "phasefleet_cli"]
OSCILLATORS = {"defaults": {"type": "oscillator"}}


def traced(fleet):
    """The frames of one run, and its results."""
    parts = []
    results = simulate(phasefleet.load(fleet), hooks=Hooks(record=parts.append))
    return np.concatenate(parts), results


def many(fleet, runs):
    return simulate(phasefleet.load(fleet), range(runs))


def apart(a, b):
    """The signed angle from b to a."""
    return np.angle(np.exp(1j * (np.asarray(a) - b)))


def headings(summary):
    return np.array([robot["heading"] for robot in summary["robots"].values()])


def repeatable(summary):
    """Without the keys that depend on the machine."""
    return {key: value for key, value in summary.items() if key not in ("tick_rate", "folder")}
