"""Commands from start to exit, and every feature of the engine at two sizes.

python benchmarks/commands.py [commands] [features] [memory] [busy]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import phasefleet
from engine import NOISY, SMALL_WORLD, best_time
from phasefleet.batch.simulation import simulate

COMMAND = [sys.executable, "-m", "phasefleet_cli"]
DEMO = Path(__file__).parents[1] / "examples/demo.yaml"

BASE = {"duration": 20, "omega0": 0.5, "noise": 0.3, "graph": SMALL_WORLD, "record": False}
OSCILLATORS = BASE | {"defaults": {"type": "oscillator"}}
FEATURES = {
    "laplacian": OSCILLATORS,
    "galerkin": OSCILLATORS | {"policy": "galerkin"},
    "galerkin, damped": OSCILLATORS | {"policy": {"kind": "galerkin", "damped": True}},
    "galerkin, gradient": OSCILLATORS | {"policy": {"kind": "galerkin", "learn": "gradient"}},
    "galerkin, estimate": OSCILLATORS | {"policy": {"kind": "galerkin", "learn": "estimate"}},
    "nash": OSCILLATORS | {"policy": "nash"},
    "rsap, parallel": OSCILLATORS | {"policy": "rsap"},
    "rsap, sequential": OSCILLATORS | {"policy": {"kind": "rsap", "schedule": "sequential"}},
    "formation": OSCILLATORS | {"policy": {"kind": "formation", "clusters": 2, "circle": False}},
    "delay": OSCILLATORS | {"network": {"delay": 0.5}},
    "loss and jitter": OSCILLATORS | {"network": {"loss": 0.3, "jitter": 0.1}},
    "sensor noise and lag": BASE | {"defaults": {"type": "oscillator", "heading_noise": 0.01, "lag": 0.2}},
    "unicycles, no radius": BASE | {"defaults": {"radius": 0}},
    "unicycles with safety": BASE,
    "proximity graph": BASE | {"graph": {"kind": "proximity", "range": 1.0}},
}


def timed(*words, **environment):
    """Seconds, and peak megabytes."""
    began = time.perf_counter()
    child = subprocess.Popen(
        [*COMMAND, *map(str, words)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, words
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def commands(folder):
    print("| Command | Seconds |\n|---|---|")
    cold = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    print(f"| The first `run` after install | {timed('run', DEMO, '--out', folder / 'run', **cold)[0]:.1f} |")
    warm = min(timed("run", DEMO, "--out", folder / f"run{again}", **cold)[0] for again in range(5))
    print(f"| A small `run`, warm | {warm:.2f} |")
    others = {
        "--help": [],
        "check": [DEMO],
        "graph": [folder / "run/graph.edges"],
        "report": [folder / "run"],
        "export": [folder / "run"],
    }
    for name, words in others.items():
        print(f"| `{name}` | {timed(name, *words)[0]:.2f} |", flush=True)


def features(folder):
    sizes = (2000, 20_000)
    print(f"| ns per robot and tick | {' | '.join(f'{size:,} robots' for size in sizes)} |\n|---|---|---|")
    rows = {
        name: [phasefleet.load(settings | {"robots": size}) for size in sizes]
        for name, settings in FEATURES.items()
    }
    rows["weighted graph"] = [
        phasefleet.load(OSCILLATORS | {"graph": 0.5 * fleet.graph.matrix()}) for fleet in rows["laplacian"]
    ]
    rows["recorded"] = [phasefleet.load(fleet, {"record": True}) for fleet in rows["laplacian"]]
    for name, fleets in rows.items():
        cells = []
        for fleet in fleets:

            def run(fleet=fleet):
                phasefleet.run(
                    fleet, out=tempfile.mkdtemp(dir=folder) if fleet.settings.record else None, picture=False
                )

            cells.append(f"{best_time(run, 3, 1) / fleet.size / fleet.ticks * 1e9:.0f}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def memory(folder):
    cases = {
        "10⁶ oscillators": (10**6, 2),
        "1,000 for 100 s": (1000, 100),
        "1,000 for 10,000 s": (1000, 10_000),
    }
    for number, (name, (size, duration)) in enumerate(cases.items()):
        file = folder / f"{number}.yaml"
        file.write_text(json.dumps(NOISY | {"robots": size, "duration": duration, "record": True}))
        print(f"Peak memory, {name}, recorded: {timed('run', file, '--out', folder / str(number))[1]:.0f} MB")


def busy(folder):
    """Another program holds one core."""
    fleet = phasefleet.load(NOISY | {"robots": 100_000, "duration": 5})
    alone = best_time(lambda: simulate(fleet, threads=1))
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            times = [best_time(lambda: simulate(fleet), 2, 0) for _ in range(4)]
        finally:
            rival.kill()
    span = f"{min(times) / alone:.2f} to {max(times) / alone:.2f}"
    print(f"With a core kept busy, a run takes {span} times as long as on one idle thread")


if __name__ == "__main__":
    for measure in (commands, features, memory, busy):
        if measure.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                measure(Path(scratch))
