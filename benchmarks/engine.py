"""The batch engine against its peers, in one run.

    python benchmarks/engine.py [--nearby] [W1 W2 …]

phasefleet is timed through `phasefleet.run` and `phasefleet.sweep` on a loaded fleet, with the summary's
statistics on. Every figure is the best of several warm runs, and every tool may use all cores.
"""

import sys
import time

import peers
import phasefleet

NOISY = {
    "rate": 100,
    "omega0": 1,
    "spread": 0.5,
    "noise": 0.1**0.5,
    "record": False,
    "defaults": {"type": "oscillator"},
    "policy": {"kind": "laplacian", "gain": 2},
}
PLAYERS = {
    "rate": 100,
    "record": False,
    "graph": "ring",
    "defaults": {"type": "player"},
    "policy": {"kind": "rsap", "actions": 12, "beta": 2000, "slot": 0.01, "schedule": "sequential"},
}
SMALL_WORLD = {"kind": "small_world", "degree": 10, "rewire": 0.1}

# The label, the fleet, and the sizes on either side of its own.
WORKLOADS = {
    "W1": ("complete", NOISY | {"robots": 200, "duration": 1000}, (97, 300)),
    "W2": ("complete", NOISY | {"robots": 100_000, "duration": 2}, (30_011, 300_007)),
    "W3": (
        "small world",
        NOISY | {"robots": 100_000, "duration": 2, "graph": SMALL_WORLD},
        (30_011, 300_007),
    ),
    "W4": (
        "1,000 rings",
        NOISY | {"robots": 12, "duration": 50, "graph": "ring", "sweep": {"runs": 1000}},
        (7, 19),
    ),
    "W5": ("RSAP revisions", PLAYERS | {"robots": 1000, "duration": 100_000}, (300, 3000)),
}
TOOLS = ("phasefleet", "numba", "NumPy", "JAX", "kuramoto")


def best_time(run, most=7, budget=2.5):
    run()
    times = []
    while len(times) < 2 or (len(times) < most and sum(times) < budget):
        began = time.perf_counter()
        run()
        times.append(time.perf_counter() - began)
    return min(times)


def nanoseconds(settings):
    """For each tool, per robot and tick, or per revision."""
    fleet = phasefleet.load(settings)
    runs = fleet.settings.sweep.runs if fleet.settings.sweep else 1
    ours = best_time(lambda: phasefleet.sweep(fleet) if runs > 1 else phasefleet.run(fleet))
    if fleet.settings.policy[0].kind == "rsap":
        seconds = {"phasefleet": ours, "numba": best_time(peers.plain_numba_rsap(fleet))}
        return {tool: taken / fleet.ticks * 1e9 for tool, taken in seconds.items()}
    model = peers.model_of(fleet, runs)
    makers = {"numba": peers.plain_numba, "NumPy": peers.numpy_arrays, "JAX": peers.tuned_jax}
    seconds = {"phasefleet": ours} | {tool: best_time(make(model)) for tool, make in makers.items()}
    if fleet.size < 1000:
        # A share of the work, scaled up, since it would take minutes.
        part = model._replace(
            heading=model.heading[:, :20], drift=model.drift[:, :20], ticks=min(model.ticks, 5000)
        )
        taken = best_time(peers.kuramoto_package(part, fleet.period, fleet.settings.policy[0].gain))
        seconds["kuramoto"] = taken * model.heading.size * model.ticks / (part.heading.size * part.ticks)
    return {tool: taken / (model.heading.size * model.ticks) * 1e9 for tool, taken in seconds.items()}


def main(words):
    print(f"| Work | Robots | {' | '.join(TOOLS)} | Fastest peer ÷ phasefleet |\n{'|---' * 8}|")
    for name in [word for word in words if word in WORKLOADS] or WORKLOADS:
        label, settings, nearby = WORKLOADS[name]
        for size in nearby if "--nearby" in words else [settings["robots"]]:
            found = nanoseconds(settings | {"robots": size})
            ratio = min(taken for tool, taken in found.items() if tool != "phasefleet") / found["phasefleet"]
            cells = " | ".join(f"{found[tool]:.3g}" if tool in found else "" for tool in TOOLS)
            print(f"| {name} {label} | {size:,} | {cells} | {ratio:.1f}× |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
