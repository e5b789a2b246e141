"""Fleets that are valid but unusual, and faults known from similar systems."""

import math

import numpy as np
import pytest

import phasefleet
from core.support import OSCILLATORS, apart, headings, traced


@pytest.mark.parametrize("policy", ["laplacian", "galerkin", "nash", "rsap", "formation"])
def test_one_robot_runs_under_every_policy(policy):
    summary = phasefleet.run({"robots": 1, "policy": policy, "noise": 0.3, "omega0": 0.5, "duration": 5})
    assert summary["order"] == pytest.approx(1)
    assert summary["min_distance"] is None
    assert np.isfinite(summary["robots"]["r0"]["position"]).all()


def test_a_chain_follows_its_head_and_an_isolated_robot_keeps_its_course():
    robots = {name: {"heading": heading} for name, heading in {"a": 1, "b": 2, "c": -1, "alone": -2}.items()}
    graph = {"edges": [["a", "b"], ["b", "c"]], "directed": True}
    fleet = OSCILLATORS | {"robots": robots, "graph": graph, "omega0": 0.5}
    assert apart(headings(phasefleet.run(fleet)), 0.5 * 60) == pytest.approx([1, 1, 1, -2])
    assert phasefleet.load(fleet).graph.neighbours(3) == {}


def test_headings_either_side_of_pi_take_the_short_turn():
    frames, _ = traced(OSCILLATORS | {"robots": {"a": {"heading": 3.13}, "b": {"heading": -3.13}}})
    assert np.abs(frames["heading"]).min() >= 3.13
    assert frames["order"].min() > 0.9999
    assert apart(frames["heading"][-1], math.pi) == pytest.approx([0, 0], abs=1e-9)


def test_whole_numbers_exponents_and_a_robot_named_no_run(write):
    summary = phasefleet.run(
        write("noise: 1e-3\nrobots: {no: {heading: 1}, 2: {heading: 1}}\npolicy: {gain: 2}")
    )
    assert list(summary["robots"]) == ["no", "r2"]
    assert 0 < np.abs(headings(summary) - 1).max() < 0.03


@pytest.mark.parametrize("winding", [1, -2])
def test_a_twisted_ring_is_stuck_with_its_winding(winding):
    robots = {number: {"heading": winding * number * math.tau / 12} for number in range(12)}
    summary = phasefleet.run(OSCILLATORS | {"robots": robots, "graph": "ring", "omega0": 0.5})
    assert (summary["outcome"], summary["winding"], summary["time_to_goal"]) == ("stuck", winding, None)


@pytest.mark.parametrize(("goal", "second"), [("sync", math.pi), ("balance", 0)])
def test_a_pair_leaves_an_unstable_rest_point(goal, second):
    robots = {"a": {"heading": 0}, "b": {"heading": second}}
    assert phasefleet.run(OSCILLATORS | {"robots": robots, "policy": {"goal": goal}})["outcome"] == "reached"


def test_a_disabled_robot_is_unheard_but_stays_in_the_way():
    robots = {
        "a": {"position": [0, 0], "heading": 0},
        "off": {"position": [1, 0], "heading": 2, "enabled": False},
        "b": {"position": [0, 5], "heading": 1},
    }
    summary = phasefleet.run({"robots": robots, "graph": "path"})
    assert list(summary["robots"]) == ["a", "b"]
    assert headings(summary).tolist() == [0, 1]
    assert 0.8 < summary["robots"]["a"]["position"][0] < 1 - 0.12
    assert summary["min_gap"] > 0


def test_every_type_of_body_plays_in_one_fleet():
    kinds = ["unicycle", "oscillator", "player", "create2", "epuck", "kobuki", "ros"]
    fleet = {
        "robots": {kind: {"type": kind} for kind in kinds},
        "policy": "rsap",
        "omega0": 0.5,
        "duration": 200,
    }
    summary = phasefleet.run(fleet)
    assert [name for name, robot in summary["robots"].items() if not robot["position"]] == kinds[1:3]
    assert summary["outcome"] == "reached"
    assert summary["min_gap"] > 0


def test_wheels_give_up_speed_and_keep_the_turn():
    frames, _ = traced({"robots": 1, "defaults": {"type": "epuck", "speed": 1}, "omega0": 2, "duration": 1})
    assert frames["turn_rate"][:-1] == pytest.approx(2)
    assert frames["speed"][:-1] == pytest.approx(0.128 - 2 * 0.053 / 2)


def test_a_run_of_one_tick_has_a_whole_summary():
    summary = phasefleet.run(OSCILLATORS | {"robots": 3, "duration": 0.05})
    assert summary["duration"] == 0.05
    assert summary["mean_order"] == summary["order"]
