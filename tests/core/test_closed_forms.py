"""The engine against exact solutions, and against published values."""

import math

import numpy as np
import pytest

import phasefleet
from core.support import OSCILLATORS, apart, headings, many, traced

PAPER = OSCILLATORS | {"omega0": 1, "spread": 0.1, "noise": math.sqrt(0.1)}


def test_two_oscillators_follow_the_tangent_law():
    pair = OSCILLATORS | {"duration": 1, "rate": 1000, "robots": {"a": {"heading": 0}, "b": {"heading": 2}}}
    frames, _ = traced(pair)
    gap = frames["heading"][:, 1] - frames["heading"][:, 0]
    assert gap == pytest.approx(2 * np.arctan(math.tan(1) * np.exp(-2 * frames["time"])), abs=1e-3)
    assert gap[-1] == pytest.approx(0.415, abs=1e-3)


@pytest.mark.parametrize("rate", [1, 20])
@pytest.mark.parametrize("omega0", [0, 1e-9, 0.7, -3])
def test_a_lone_robot_follows_its_exact_arc_at_any_rate(rate, omega0):
    robot = {"position": [1, 2], "heading": 0.3, "speed": 0.25}
    frames, _ = traced({"robots": {"a": robot}, "omega0": omega0, "rate": rate, "duration": 10})
    time = frames["time"]
    chord = 0.25 * time * np.sinc(omega0 * time / 2 / np.pi) * np.exp(1j * (0.3 + omega0 * time / 2))
    assert frames["x"][:, 0] + 1j * frames["y"][:, 0] == pytest.approx(1 + 2j + chord, abs=1e-12)


def test_lagging_motors_approach_their_commands_exponentially():
    lone = {"robots": {"a": {"position": [0, 0], "heading": 0, "lag": 0.3}}, "duration": 2}
    turning, straight = traced(lone | {"omega0": 0.8})[0], traced(lone)[0]
    integral = turning["time"] - 0.3 * (1 - np.exp(-turning["time"] / 0.3))
    assert turning["heading"][:, 0] == pytest.approx(0.8 * integral, abs=1e-12)
    assert straight["x"][:, 0] == pytest.approx(0.1 * integral, abs=1e-12)


@pytest.mark.parametrize("rate", [5, 100])
def test_noise_spreads_headings_with_variance_sigma_squared_t(rate):
    fleet = {"robots": {"a": {"type": "oscillator", "heading": 0}}, "noise": 0.2, "duration": 3, "rate": rate}
    ends = many(fleet, 20_000).heading
    assert ends.var() == pytest.approx(0.2**2 * 3, rel=0.04)
    assert abs(ends.mean()) < 0.01


def test_natural_turn_rates_are_uniform_on_the_spread():
    fleet = {"robots": {"a": {"type": "oscillator", "heading": 0}}, "omega0": 1, "spread": 0.1, "duration": 1}
    assert np.sort(many(fleet, 5000).heading[:, 0]) == pytest.approx(np.linspace(0.9, 1.1, 5000), abs=0.006)


def test_a_biased_sensor_leaves_the_true_headings_that_far_apart():
    summary = phasefleet.run(OSCILLATORS | {"robots": {"a": {"heading_bias": 0.2}, "b": None}})
    assert apart(*headings(summary)) == pytest.approx(-0.2)


def test_six_circling_robots_on_a_ring_fall_into_step():
    places = [[-0.9, -0.4], [0, -0.4], [0.9, -0.4], [0.9, 0.4], [0, 0.4], [-0.9, 0.4]]
    starts = zip("abcdef", places, [0, 1.4, 2.6, 0.9, -0.8, -2], strict=True)
    robots = {name: {"position": place, "heading": heading} for name, place, heading in starts}
    arena = {"x": [-1.6, 1.6], "y": [-1, 1]}
    summary = phasefleet.run(
        {"robots": robots, "graph": "ring", "omega0": 0.5, "arena": arena, "duration": 30}
    )
    assert summary["outcome"] == "reached"
    assert summary["min_gap"] > 0


@pytest.mark.parametrize(("size", "share"), [(6, 0.133), (12, 0.3675)])
def test_rings_stick_in_their_known_share_of_runs(size, share):
    columns = many(OSCILLATORS | {"robots": size, "graph": "ring", "duration": 150}, 1500).columns
    assert (columns["outcome"] == "stuck").mean() == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize(("penalty", "order", "cost"), [(9, 0.7873, 0.1722), (45, None, 0.25)])
def test_the_papers_population_pays_the_known_cost(penalty, order, cost):
    policy = {"kind": "galerkin", "penalty": penalty}
    summary = phasefleet.run(PAPER | {"robots": 200, "duration": 2000, "policy": policy})
    assert summary["mean_cost"] == pytest.approx(cost, rel=0.03)
    assert summary["mean_order"] == (pytest.approx(order, abs=0.02) if order else pytest.approx(0, abs=0.2))


@pytest.mark.parametrize(
    ("omega", "amplitude", "phase"), [(1, 0.234182722, 0), (1.1, 0.198633697, -0.811958651)]
)
def test_the_nash_law_has_the_first_harmonic_of_the_solved_game(omega, amplitude, phase):
    angles = np.arange(64) * 2 * np.pi / 64
    robots = {number: {"heading": angle, "omega": omega} for number, angle in enumerate(angles)}
    graph = {"edges": [[0, number] for number in range(1, 64)], "directed": True}
    frames, _ = traced(PAPER | {"robots": robots, "graph": graph, "policy": "nash", "duration": 0.1})
    control = frames["turn_rate"][0] - 1
    # Robot 0 hears nobody, so its place on the curve is filled in from those beside it.
    control[0] = (4 * (control[1] + control[-1]) - control[2] - control[-2]) / 6
    harmonic = 2j * np.mean(-control * np.exp(-1j * angles))
    assert harmonic == pytest.approx(amplitude * np.exp(-1j * phase), abs=1e-3)


@pytest.mark.parametrize("schedule", ["parallel", "sequential"])
@pytest.mark.parametrize(
    ("graph", "size", "actions", "goal", "potential"),
    [
        ("ring", 4, 4, "sync", -0.337493134),
        ("ring", 5, 5, "balance", 1.416348613),
        ("path", 3, 6, "sync", -0.242367166),
        ("complete", 4, 4, "balance", 1.858772023),
    ],
)
def test_rsap_has_the_mean_potential_of_the_gibbs_law(schedule, graph, size, actions, goal, potential):
    policy = {"kind": "rsap", "goal": goal, "actions": actions, "beta": 5, "slot": 0.05, "schedule": schedule}
    fleet = {
        "robots": size,
        "defaults": {"type": "player"},
        "graph": graph,
        "policy": policy,
        "duration": 1000,
    }
    assert many(fleet, 50).columns["mean_potential"].mean() == pytest.approx(potential, abs=0.01)
