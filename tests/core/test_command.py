"""`phasefleet run`, `check` and `init`, as typed."""

import json
import signal
import subprocess
import time

import pytest

import phasefleet
from core.support import COMMAND, ROOT, repeatable
from phasefleet.batch.simulation import simulate
from phasefleet.results.folder import RunFolder

SMALL = "robots: 4\nduration: 5\ndefaults: {type: oscillator}\n"
EXAMPLES = sorted(path.stem for path in (ROOT / "examples").glob("*.yaml"))


def test_json_is_the_saved_summary_and_what_python_returns(command, write, tmp_path):
    status, out, _ = command("run", write(SMALL), "--json", "--out", "a/b", "--run", 7, "--set", "noise=0.1")
    summary, folder = json.loads(out), tmp_path / "a" / "b"
    assert status == 0
    assert summary == json.loads((folder / "summary.json").read_text())
    assert repeatable(summary) == repeatable(phasefleet.run("fleet.yaml", {"run": 7, "noise": 0.1}))
    assert summary["order"] == simulate(phasefleet.load("fleet.yaml", {"noise": 0.1}), [7]).columns["order"]
    assert (folder / "run.png").read_bytes().startswith(b"\x89PNG")


def test_check_prints_what_python_returns(command, write):
    status, out, _ = command("check", write(SMALL), "--json")
    assert (status, json.loads(out)) == (0, phasefleet.check("fleet.yaml"))


@pytest.mark.usefixtures("no_picture")
def test_runs_never_share_a_default_folder(command, write, tmp_path):
    printed = [command("run", write(SMALL)).out for _ in range(2)]
    assert len(list(tmp_path.glob("results/fleet-*/summary.json"))) == 2
    assert all(text.startswith("outcome") for text in printed)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.yaml"], "cannot read absent.yaml"),
        (["."], "Is a directory"),
        (["fleet.yaml", "--out", "."], "never overwritten"),
        (["fleet.yaml", "--out", "fleet.yaml"], "never overwritten"),
        (["fleet.yaml", "--out", "fleet.yaml/inside"], "name another folder"),
        (["fleet.yaml", "--run", "-1"], "0 or more"),
    ],
)
def test_bad_arguments_exit_2_and_touch_nothing(command, write, tmp_path, arguments, cause):
    fleet = write(SMALL)
    status, out, err = command("run", *arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert (list(tmp_path.iterdir()), fleet.read_text()) == ([fleet], SMALL)


def test_a_law_that_does_not_compile_leaves_the_folder_fit_for_another_try(command, write, tmp_path):
    write("def steer(tick, memory, heard):\n    return float(len(open.__name__))\n", "law.py")
    status, _, err = command("run", write(f"{SMALL}policy: law.py"), "--out", "out")
    assert (status, "cannot compile" in err) == (2, True)
    assert not list(tmp_path.glob("out/*"))


def test_ctrl_c_exits_130_and_keeps_the_results(write, tmp_path):
    arguments = ["run", write(SMALL), "--set", "duration=4e7", "--json", "--out", tmp_path / "out"]
    trace, deadline = tmp_path / "out" / "trace.npy", time.monotonic() + 300
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            while not (trace.exists() and trace.stat().st_size > 1000):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=120)
        finally:
            process.kill()
    summary = json.loads(out)
    assert (process.returncode, summary["outcome"], b"Traceback" in err) == (130, "stopped", False)
    assert RunFolder.open(tmp_path / "out").frames()["time"][-1] == summary["duration"] > 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_init_writes_each_example_so_that_it_runs(command, name):
    assert name in command("init", "--list").out
    assert command("init", "lab/mine.yaml", "--example", name).status == 0
    fleet = phasefleet.load("lab/mine.yaml")
    summary = phasefleet.run(fleet)
    assert summary["duration"] == pytest.approx(fleet.settings.duration)
    assert summary["min_gap"] is None or summary["min_gap"] > 0
    if fleet.settings.sweep:
        cells = phasefleet.sweep(fleet, {"sweep.runs": 2})["cells"]
        assert {sum(cell["outcomes"].values()) for cell in cells} == {2}


@pytest.mark.parametrize(("name", "order", "cost"), [("galerkin", 0.786, 0.173), ("nash", 0.831, 0.122)])
def test_the_games_examples_give_what_they_promise(name, order, cost):
    summary = phasefleet.run(ROOT / "examples" / f"{name}.yaml")
    assert (summary["mean_order"], summary["mean_cost"]) == pytest.approx((order, cost), rel=0.05)


def test_init_never_overwrites(command, write, tmp_path):
    law = write("mine", "own_policy.py")
    assert command("init", "--example", "own_policy").status == 2
    assert (list(tmp_path.iterdir()), law.read_text()) == ([law], "mine")
    assert [command("init").status for _ in range(2)] == [0, 2]
    assert "did you mean 'demo'" in command("init", "other.yaml", "--example", "dem").err
    assert command("init", "own_policy.py/fleet.yaml").status == 2


def test_init_takes_a_name_without_an_ending_for_a_folder(command, tmp_path):
    assert command("init", "lab/").status == 0
    assert phasefleet.load(tmp_path / "lab" / "fleet.yaml").size == 6
