"""Valid files are read as their writers meant them."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phasefleet
from core.support import ROOT
from phasefleet import InputError
from phasefleet.fleet.names import distinct_names, robot_name
from phasefleet.fleet.overrides import parse_assignments
from phasefleet.fleet.saving import fingerprint, resolved
from phasefleet.fleet.tuning import present_gain, tuned

CLEAN = "noise: 0.001\nrobots:\n  ada: {heading: 1.0}\n  bo: {heading: 1.0}\npolicy:\n  kind: laplacian\n  gain: 2.0\n"
SAME = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs within lines": CLEAN.replace(": ", ":\t").replace("\n", "\t\n\t\n\t# note\n"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "whole numbers": CLEAN.replace(".0\n", "\n").replace(".0}", "}"),
    "exponents": CLEAN.replace("0.001", "1e-3").replace("2.0", ".2e1"),
    "capitals": CLEAN.replace("policy", "Policy").replace("laplacian", "LAPLACIAN"),
    "document marks": f"%YAML 1.2\n---\n{CLEAN}...\n",
    "blank sections": f"{CLEAN}network:\n  # delay: 1\ngraph:\narena:\ndefaults:\n",
    "merge": CLEAN.replace("ada:", "ada: &a").replace("bo: {heading: 1.0}", "bo: {<<: *a}"),
    "list of robots": CLEAN.replace("  ada", "- ada").replace("  bo", "- bo"),
    "one stage": CLEAN.replace("  kind", "- kind"),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_another_way_of_writing_gives_the_same_fleet(write, text):
    assert resolved(phasefleet.load(write(text))) == resolved(phasefleet.load(write(CLEAN)))


@pytest.mark.parametrize("directive", ["", "%YAML 1.1\n---\n"])
@pytest.mark.parametrize("robots", ["[no, True, null, 007, 1.10]", "{no: , True: , null: , 007: , 1.10: }"])
def test_names_stay_as_written(write, directive, robots):
    edges = "[[no, True], [null, 7], [r7, 1.10, 2]]"
    fleet = phasefleet.load(write(f"{directive}robots: {robots}\ngraph: {{edges: {edges}}}"))
    assert list(fleet.roster.names) == ["no", "True", "null", "r7", "r1_10"]
    assert [fleet.graph.neighbours(robot) for robot in (0, 3)] == [{1: 1}, {2: 1, 4: 2}]


@given(st.lists(st.text(max_size=5) | st.sampled_from(["fleet", "9" * 70 + "x", "a" * 70, "r_1", ""])))
def test_any_labels_become_distinct_ros_names_that_survive_saving(labels):
    names = distinct_names(labels)
    assert len(set(names)) == len(labels)
    assert all(re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII) and name != "fleet" for name in names)
    assert list(map(robot_name, names)) == names


def test_a_graph_file_supplies_the_robots_from_beside_the_fleet_file(write):
    write("7 8\n8 9\n", "lab.edges")
    fleet = phasefleet.load(write("graph: lab.edges\nrobots: {8: {speed: 0.3}}"))
    assert list(fleet.roster.names) == ["r7", "r8", "r9"]
    assert fleet.chassis.speed.tolist() == [0.1, 0.3, 0.1]


def test_only_the_word_none_counts_as_a_choice_of_no_arena(write):
    assert resolved(phasefleet.load(write("robots: 2\narena: none")))["arena"] == "none"
    assert "arena" not in phasefleet.load(write("robots: 2\narena:")).settings.model_fields_set


def test_python_may_give_numpy_values_tuples_and_paths(write):
    robots = {"a": {"position": np.array([1, 2]), "speed": np.float32(0.5)}, "b": None}
    graph = {"edges": [("a", "b", np.int64(2))]}
    fleet = phasefleet.load({"seed": np.int64(3), "robots": robots, "graph": graph})
    assert (fleet.settings.seed, fleet.roster[0].position, fleet.roster[0].speed) == (3, (1, 2), 0.5)
    assert fleet.graph.neighbours(0) == {1: 2}
    assert phasefleet.load({"graph": {"edges": np.array([[0, 1], [1, 2]])}}).size == 3
    assert phasefleet.load({"graph": np.ones((4, 4))}).size == 4
    assert phasefleet.load({"graph": {"file": write("0 1\n", "pair.edges")}}).size == 2


STAGES = "robots: 3\npolicy: [{kind: rsap, duration: 5}, {gain: 1}]"
OWN_LAW = f"robots: 3\npolicy: {ROOT / 'examples' / 'own_policy.py'}"
OVERRIDES = [
    ("robots: 3", "policy.gain=2", "robots: 3\npolicy: {gain: 2}"),
    ("robots: 3\npolicy: rsap", "policy.beta=[1, 2]", "robots: 3\npolicy: {kind: rsap, beta: [1, 2]}"),
    (STAGES, "policy.1.gain=2", STAGES.replace("gain: 1", "gain: 2")),
    (OWN_LAW, "policy.gain=2", OWN_LAW.replace("policy: ", "policy: {gain: 2, file: ") + "}"),
    (
        "robots: 3\npolicy: {goal: balance, gain: 2}",
        "policy.kind=rsap",
        "robots: 3\npolicy: {kind: rsap, goal: balance}",
    ),
    ("robots: 3", "robots.r1.speed=0.2", "graph: {size: 3}\nrobots: {r1: {speed: 0.2}}"),
    ("robots: {7: , 8: }", "robots.r7.speed=0.2", "robots: {7: {speed: 0.2}, 8: }"),
    ("robots: [a]", "robots.b={speed: 0.2}", "robots: {a: , b: {speed: 0.2}}"),
    ("robots: 3\nnetwork: {delay: 1}", "network=", "robots: 3"),
]


@pytest.mark.parametrize(("before", "assignment", "after"), OVERRIDES, ids=[case[1] for case in OVERRIDES])
def test_set_is_the_same_as_editing_the_file(write, before, assignment, after):
    overridden = phasefleet.load(write(before), parse_assignments([assignment]))
    assert resolved(overridden) == resolved(phasefleet.load(write(after)))


@pytest.mark.parametrize(
    ("assignment", "mend"),
    [
        ("seed", "expected key=value"),
        ("seed=[", "not valid YAML"),
        ("seed=x", "a whole number"),
        ("policy.gain=2", "from policy.0 to policy.1"),
        ("policy.1.gain=-1", "greater than 0"),
        ("robots.adda.speed=1", "did you mean 'ada'"),
    ],
)
def test_a_bad_set_is_blamed_and_not_the_file(command, write, assignment, mend):
    status, _, err = command("check", write(STAGES.replace("3", "[ada, bo]")), "--set", assignment)
    assert status == 2
    assert err.startswith(f"error: --set {assignment.partition('=')[0]}")
    assert mend in err


def test_tuning_is_checked_like_the_file():
    fleet = phasefleet.load({"robots": 3})
    assert (present_gain(fleet), present_gain(tuned(fleet, 2.5))) == (1, 2.5)
    for gain, cause in [(100, "unstable"), (0, "above 0"), (np.nan, "above 0")]:
        with pytest.raises(InputError, match=cause):
            tuned(fleet, gain)


def test_the_fingerprint_follows_what_changes_the_driving():
    changes = [{}, {"record": False}, {"seed": 1}, {"graph": "ring"}, {"policy.gain": 2}]
    prints = [fingerprint(phasefleet.load({"robots": 4}, change)) for change in changes]
    assert prints[0] == prints[1]
    assert len(set(prints)) == 4
