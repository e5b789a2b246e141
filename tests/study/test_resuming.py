"""Whatever interrupts a sweep, its results are those of one left alone."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import phasefleet
from phasefleet import InputError, RunError
from phasefleet.study import workers

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """24 batches, with a graph file, a random graph and a policy file, all of which must reach a worker."""
    path = tmp_path_factory.mktemp("fleet") / "study.yaml"
    vary = {"graph": [{"file": str(EXAMPLES / "warehouse.csv")}, "small_world"], "seed": list(range(12))}
    settings = {"robots": 12, "duration": 60, "noise": 0.05, "defaults": {"type": "oscillator"}}
    policy = {"file": str(EXAMPLES / "own_policy.py")}
    path.write_text(json.dumps(settings | {"policy": policy, "sweep": {"runs": 100, "vary": vary}}))
    return path


@pytest.fixture(scope="module")
def undisturbed(fleet):
    phasefleet.sweep(fleet, out=fleet.parent / "whole")
    return results(fleet.parent / "whole")


def results(folder):
    cells = json.loads((folder / "summary.json").read_text())["cells"]
    return cells, pq.read_table(folder / "runs.parquet").to_pydict(), (folder / "bands.npy").read_bytes()


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_parts(folder, count, process):
    deadline = time.monotonic() + 120
    while len(parts := list(folder.glob("**/parts/*.npz"))) < count:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return parts


def test_a_killed_sweep_resumes_without_repeating_finished_work(fleet, undisturbed, tmp_path, monkeypatch):
    with started("phasefleet_cli", "sweep", fleet, "--out", tmp_path) as process:
        wait_for_parts(tmp_path, 12, process)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(InputError, match="already running"):
            phasefleet.sweep(fleet, out=tmp_path)
    damaged, *kept = tmp_path.glob("parts/*.npz")
    damaged.write_bytes(damaged.read_bytes()[:-40])
    with pytest.raises(InputError, match="unfinished"):
        phasefleet.write_report(tmp_path)
    calls, run_batch = [], workers.run_batch
    monkeypatch.setattr(workers, "run_batch", lambda *arguments: calls.append(1) or run_batch(*arguments))
    phasefleet.sweep(fleet, out=tmp_path)
    assert len(calls) == 24 - len(kept)
    assert results(tmp_path) == undisturbed


def test_ctrl_c_is_tidy_and_the_same_command_finds_its_folder_again(fleet, undisturbed, tmp_path):
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with started("phasefleet_cli", "sweep", fleet, "--json", **options) as process:
        wait_for_parts(tmp_path, 2, process)
        process.send_signal(signal.SIGINT)
        printed, told = process.communicate()
    assert (process.returncode, printed, "Traceback" in told) == (130, "", False)
    with started("phasefleet_cli", "sweep", fleet, "--json", **options) as process:
        printed, told = process.communicate()
    assert "resuming after" in told
    assert results(Path(json.loads(printed)["folder"])) == undisturbed


def test_a_folder_is_never_given_to_another_sweep(fleet, undisturbed, tmp_path):
    for change in ({"noise": 0.06}, {"sweep.runs": 101}):
        with pytest.raises(InputError, match="another sweep"):
            phasefleet.sweep(fleet, change, out=fleet.parent / "whole")
    assert results(fleet.parent / "whole") == undisturbed
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        phasefleet.sweep(fleet, out=tmp_path)


def test_an_edited_graph_file_makes_another_sweep(tmp_path):
    fleet = {
        "graph": {"file": str(tmp_path / "g.txt")},
        "defaults": {"type": "oscillator"},
        "sweep": {"runs": 2},
    }
    (tmp_path / "g.txt").write_text("a b\nb c\n")
    phasefleet.sweep(fleet, out=tmp_path / "out")
    (tmp_path / "g.txt").write_text("a b\nb c\nc a\n")
    with pytest.raises(InputError, match="another sweep"):
        phasefleet.sweep(fleet, out=tmp_path / "out")


def test_dask_gives_the_same_results_though_one_of_two_workers_is_killed(fleet, undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    options = [
        "--nthreads=1",
        "--no-nanny",
        "--no-dashboard",
        "--host=127.0.0.1",
        "--dashboard-address=127.0.0.1:0",
    ]
    with ExitStack() as stack:
        cluster = stack.enter_context(distributed.LocalCluster(n_workers=0, **local))
        address = cluster.scheduler_address
        pair = [
            stack.enter_context(started("distributed.cli.dask_worker", address, *options)) for _ in range(2)
        ]
        cluster.wait_for_workers(2, timeout=120)
        sweep = stack.enter_context(
            started("phasefleet_cli", "sweep", fleet, "--out", tmp_path, "--scheduler", address)
        )
        wait_for_parts(tmp_path, 6, sweep)
        pair[0].kill()
        assert sweep.wait(120) == 0
    assert results(tmp_path) == undisturbed


def test_a_scheduler_that_does_not_answer_is_named(fleet, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("phasefleet.study.cluster.CONNECT_TIMEOUT", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(RunError, match=address):
            phasefleet.sweep(fleet, out=tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()
