"""A run depends on its number and its law, and on nothing else."""

import json
import os
import subprocess

import numpy as np
import pytest

import phasefleet
from core.support import COMMAND, OSCILLATORS
from phasefleet.batch import simulation
from phasefleet.batch.simulation import Hooks, simulate

NOISY = {"noise": 0.3, "spread": 0.1, "omega0": 0.5, "duration": 2}
FLEETS = {
    "runs share a tile": NOISY | OSCILLATORS | {"robots": 7, "policy": "galerkin"},
    "a run spans tiles": NOISY | OSCILLATORS | {"robots": 600, "policy": "galerkin"},
    "threads share a run": NOISY | OSCILLATORS | {"robots": 4000},
    "drawn graphs": NOISY | OSCILLATORS | {"robots": 100, "graph": "small_world", "policy": "rsap"},
    "bodies and loss": NOISY | {"robots": 90, "graph": "ring", "network": {"delay": 0.1, "loss": 0.3}},
    "many bodies": NOISY | {"robots": 3200, "graph": {"kind": "proximity", "range": 1}, "duration": 0.5},
}


def exactly(results, run):
    parts = [results.heading[run], results.position[run], results.state[:, run], results.curve[:, run]]
    return [repr(part.tolist()) for part in (*parts, *(column[run] for column in results.columns.values()))]


@pytest.mark.parametrize("settings", FLEETS.values(), ids=FLEETS)
def test_threads_batching_and_pauses_change_no_bit(settings, monkeypatch):
    fleet = phasefleet.load(settings)
    alone = exactly(simulate(fleet, [3], threads=1), 0)
    assert exactly(simulate(fleet, [3], threads=3), 0) == alone
    assert exactly(simulate(fleet, [3], Hooks(record=lambda frames: None)), 0) == alone
    together = simulate(fleet, [9, 0, 3, 1], threads=2)
    assert exactly(together, 2) == alone
    assert not np.array_equal(together.heading[0], together.heading[2])
    monkeypatch.setattr(simulation, "PAUSE_EVERY", 0)
    assert exactly(simulate(fleet, [3]), 0) == alone


def test_the_compiled_cache_never_hides_an_edit(write, tmp_path):
    """Only law.py's text is in its own name, so the imported helper is the hard case."""
    write("robots: {a: {type: oscillator, heading: 0}}\nduration: 1\nrecord: false\npolicy: {file: law.py}")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}

    def turned(law, helper, constant, comment=""):
        write(
            f"import aid\ndef steer(tick, memory, heard):\n    return aid.turn() + {law}\n{comment}", "law.py"
        )
        write(f"RATE = {constant}\ndef turn():\n    return RATE + {helper}\n", "aid.py")
        arguments = [*COMMAND, "run", "fleet.yaml", "--json"]
        printed = subprocess.check_output(arguments, cwd=tmp_path, env=environment, timeout=300)
        return json.loads(printed)["robots"]["a"]["heading"]

    for terms in [(0.1, 0.2, 0.3), (0.1, 0.2, 0.4), (0.1, 0.3, 0.4), (0.2, 0.3, 0.4)]:
        assert turned(*terms) == pytest.approx(sum(terms))
    # The same code in a module of another name must not be given the cached entry of the first.
    assert turned(0.2, 0.3, 0.4, "# a remark") == pytest.approx(0.9)
