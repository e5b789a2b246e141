import shutil
from pathlib import Path

import pytest

import phasefleet
from phasefleet import InputError
from phasefleet.fleet.saving import fingerprint

EXAMPLES = Path(__file__).parents[2] / "examples"
STEER = "def steer(tick, memory, heard):\n"


def pair(policy):
    robots = {"a": {"heading": 0}, "b": {"heading": 2}}
    return {
        "duration": 1,
        "rate": 100,
        "defaults": {"type": "oscillator"},
        "robots": robots,
        "policy": policy,
    }


def test_the_example_follows_its_closed_form():
    policy = {"file": str(EXAMPLES / "own_policy.py"), "gain": 1}
    for limit, apart in ((0.25, 2 - 2 * 0.25), (10, 2 * (1 - 2 / 100) ** 100)):
        robots = phasefleet.run(pair(policy | {"limit": limit}))["robots"]
        assert robots["b"]["heading"] - robots["a"]["heading"] == pytest.approx(apart)


def test_steer_alone_is_a_policy_and_an_edit_takes_effect(tmp_path):
    prints = set()
    for rate in (0.25, 0.5):
        (tmp_path / "law.py").write_text(f"{STEER}    return {rate}\n")
        fleet = phasefleet.load(pair(str(tmp_path / "law.py")))
        prints.add(fingerprint(fleet))
        assert phasefleet.run(fleet)["robots"]["a"]["heading"] == pytest.approx(rate)
    assert len(prints) == 2


def test_a_saved_run_carries_a_robots_own_policy_file(tmp_path):
    settings = pair("laplacian")
    settings["robots"]["b"]["policy"] = {
        "file": shutil.copy(EXAMPLES / "own_policy.py", str(tmp_path)),
        "gain": 3,
    }
    fleet = phasefleet.load(settings | {"record": False})
    first = phasefleet.run(fleet, out=tmp_path / "run")
    (tmp_path / "own_policy.py").unlink()
    saved = phasefleet.load(tmp_path / "run" / "fleet.yaml")
    assert fingerprint(saved) == fingerprint(fleet)
    assert phasefleet.run(saved)["robots"] == first["robots"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\n", "no function steer"),
        ("x = 1\ndef steer(:\n", "law.py, line 2: SyntaxError"),
        ("import absent_library\n", "law.py, line 1: ModuleNotFoundError"),
        (f"{STEER}    return memory[5]\n", "law.py, line 2: IndexError"),
        (f"{STEER}    return heard[0]\n", "real number"),
        (f"class Settings: pass\n{STEER}    return 0.0\n", "subclass"),
        (f"import json\n{STEER}    return json.loads('1.0')\n", "law.py.*numba cannot compile"),
        (f"import numpy\n{STEER}    return numpy.clip(tick.heading, -1, 1)\n", "law.py, line 3: numba"),
    ],
)
def test_a_faulty_policy_is_refused_before_a_sweep_begins(tmp_path, source, cause):
    (tmp_path / "law.py").write_text(source)
    sweep = {"vary": {"policy": ["laplacian", str(tmp_path / "law.py")]}}
    with pytest.raises(InputError, match=cause):
        phasefleet.sweep(pair("laplacian") | {"sweep": sweep}, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_its_settings_are_checked_like_any_others():
    with pytest.raises(InputError, match="did you mean 'limit'"):
        phasefleet.load(EXAMPLES / "own_policy.yaml", {"policy.limt": 1})
