"""The laws on the compiled engine, against theory."""

import cmath
import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest

import phasefleet
from phasefleet.batch.simulation import simulate
from phasefleet.fleet.starts import own_start
from phasefleet.study.reproduce.exhibit import traced
from policies.bench import Bench

EXAMPLES = Path(__file__).parents[2] / "examples"
OSCILLATORS = {"defaults": {"type": "oscillator"}}
POPULATION = OSCILLATORS | {
    "robots": 3000,
    "duration": 500,
    "omega0": 1,
    "spread": 0.1,
    "noise": math.sqrt(0.1),
}
CIRCLE = {
    "robots": 6,
    "duration": 300,
    "omega0": 0.4,
    "defaults": {"speed": 0.2, "radius": 0},
    "graph": "path",
    "policy": {"kind": "formation"},
}


def columns(fleet, overrides=None, runs=8):
    return simulate(phasefleet.load(fleet, overrides), range(runs)).columns


@pytest.mark.parametrize(
    ("policy", "order", "cost"),
    [({"kind": "nash"}, 0.8312, 0.12247), ({"kind": "galerkin"}, 0.7858, 0.17281)],
)
def test_a_large_fleet_pays_the_predicted_cost(policy, order, cost):
    summary = phasefleet.run(POPULATION, {"policy": policy})
    assert (summary["mean_order"], summary["mean_cost"]) == pytest.approx((order, cost), rel=0.03)


@pytest.mark.parametrize(("sigma2", "optimum"), [(0.1, 0.12247), (0.01, 0.02619)])
def test_a_damped_fleet_pays_within_a_tenth_of_the_optimum(sigma2, optimum):
    overrides = {"policy": {"kind": "galerkin", "damped": True}, "noise": math.sqrt(sigma2)}
    assert optimum < phasefleet.run(POPULATION, overrides)["mean_cost"] < 1.1 * optimum


@pytest.mark.parametrize("kind", ["galerkin", "nash"])
def test_order_appears_within_a_tenth_of_the_critical_penalty(kind):
    below, above = (
        phasefleet.run(
            POPULATION, {"policy": {"kind": kind, "penalty": share * 27.68}, "rate": 2, "duration": 3000}
        )
        for share in (0.9, 1.1)
    )
    assert below["mean_order"] > 0.25
    assert above["mean_order"] < 0.1


def test_learners_end_at_the_galerkin_gain():
    robots = phasefleet.run(EXAMPLES / "learner.yaml")["robots"]
    for name, detuning, tolerance in (("r0", 0.08, 1e-3), ("r1", -0.15, 0.1)):
        learned = cmath.rect(robots[name]["A"], robots[name]["phi"])
        assert learned == pytest.approx(1 / (4 * complex(0.05, detuning)), rel=tolerance)


@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
def test_play_samples_the_gibbs_law(schedule):
    policy = {"kind": "rsap", "beta": 5, "slot": 0.05, "schedule": schedule}
    fleet = {"robots": 4, "graph": "ring", "defaults": {"type": "player"}, "duration": 3000, "policy": policy}
    assert columns(fleet, runs=16)["mean_potential"].mean() == pytest.approx(-0.3375, abs=0.01)


def test_rsap_undoes_twists():
    assert (columns(EXAMPLES / "untwist.yaml", runs=300)["outcome"] == "reached").mean() >= 0.99


@pytest.mark.parametrize("name", ["formation", "rsap"])
def test_the_example_reaches_its_goal_without_contact(name):
    summary = phasefleet.run(EXAMPLES / f"{name}.yaml")
    assert summary["outcome"] == "reached"
    assert summary["min_gap"] > 0


@pytest.mark.parametrize(
    "change", [{}, {"network.loss": 0.2}, {"defaults.radius": 0.06}, {"network.delay": 0.2, "omega0": -0.4}]
)
def test_six_robots_end_on_one_circle_sixty_degrees_apart(change):
    summary = phasefleet.run(CIRCLE, change)
    places = np.array([complex(*robot["position"]) for robot in summary["robots"].values()])
    around = places - places.mean()
    assert summary["outcome"] == "reached"
    assert np.abs(around) == pytest.approx(0.5, abs=1e-3)
    assert np.diff(np.sort(np.angle(around))) == pytest.approx(math.pi / 3, abs=1e-3)
    assert summary["min_distance"] > 2 * change.get("defaults.radius", 0)


@pytest.mark.parametrize(
    "graph", ["complete", "ring", "star", {"edges": [[0, 1, 9], [1, 2, 0.5], [2, 3], [2, 4], [4, 5, 3]]}]
)
@pytest.mark.parametrize("clusters", [1, 2, 3, 6])
def test_clusters_form_on_any_connected_graph(graph, clusters):
    found = columns(CIRCLE, {"graph": graph, "policy.clusters": clusters, "duration": 500, "rate": 10})
    assert (found["outcome"] == "reached").all()
    assert (found["clusters"] == clusters).all()


@pytest.mark.parametrize(
    "policy",
    [
        {"kind": "nash"},
        {"kind": "galerkin", "learn": "gradient", "damped": True},
        {"kind": "galerkin", "learn": "estimate"},
        {"kind": "formation", "clusters": 3},
    ],
)
def test_python_and_the_engine_give_the_same_commands(policy):
    overrides = {"policy": policy, "noise": 0.3, "spread": 0.1, "duration": 30, "defaults.max_turn_rate": 1e3}
    fleet = phasefleet.load(CIRCLE, overrides)
    (group,) = fleet.stages[0].groups
    robots = dataclasses.replace(fleet.nominal_robots(fleet.graph, group), omega=own_start(fleet).omega[0])
    bench = Bench(group.policy, robots)
    for frame in traced(fleet)[:-1]:
        bench.headings, bench.positions = frame["heading"].copy(), frame["x"] + 1j * frame["y"]
        assert bench.run(fleet.period).commands == pytest.approx(frame["turn_rate"], abs=1e-8)
