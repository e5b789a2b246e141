import math
import subprocess
import sys

import networkx as nx
import numpy as np
import pyarrow.parquet as pq
import pytest

import phasefleet
from phasefleet import InputError
from phasefleet.study import plan, workers


def oscillators(runs, vary=None, **settings):
    fleet = {"robots": 6, "duration": 200, "defaults": {"type": "oscillator"}, "graph": {"kind": "ring"}}
    return fleet | settings | {"sweep": {"runs": runs, "vary": vary or {}}}


def swept_rows(fleet, out):
    phasefleet.sweep(fleet, out=out)
    return pq.read_table(out / "runs.parquet").to_pylist()


def test_rings_stick_as_often_as_is_known_and_only_in_stable_twists():
    known = {6: 0.133, 9: 0.28, 12: 0.37, 16: 0.45, 20: 0.51}
    for cell in phasefleet.sweep(oscillators(1500, {"robots": list(known)}, duration=600, rate=5))["cells"]:
        size = cell["settings"]["robots"]
        assert cell["outcomes"]["stuck"] / 1500 == pytest.approx(known[size], abs=0.04)
        assert cell["outcomes"]["stuck"] + cell["outcomes"]["reached"] == 1500
        assert sum(cell["windings"].values()) == cell["outcomes"]["stuck"]
        assert all(abs(int(winding)) < size / 4 for winding in cell["windings"])
        assert cell["lambda2"] == pytest.approx(2 - 2 * math.cos(2 * math.pi / size))


def test_trees_and_complete_graphs_never_stick():
    fleet = oscillators(300, {"graph.kind": ["path", "star", "tree", "complete"]})
    assert [cell["success_rate"] for cell in phasefleet.sweep(fleet)["cells"]] == [1, 1, 1, 1]


def test_a_twist_of_eighty_survives_26_neighbours_a_side_but_not_27():
    kicks = np.random.default_rng(0).normal(0, 1e-3, 80)
    robots = {f"r{k}": {"heading": 2 * math.pi * k / 80 + float(kicks[k])} for k in range(80)}
    offsets = [list(range(1, side + 1)) for side in (26, 27)]
    fleet = oscillators(
        1, {"graph.offsets": offsets}, robots=robots, graph="circulant", duration=3000, rate=4
    )
    held, freed = phasefleet.sweep(fleet)["cells"]
    assert (held["windings"], freed["success_rate"]) == ({"1": 1}, 1)


def test_a_graphs_only_cycle_has_its_winding_in_whatever_order_it_is_listed():
    cycle = nx.empty_graph(9)
    nx.add_path(cycle, [3, 8, 7])
    nx.add_cycle(cycle, [0, 3, 6, 2, 5, 1, 4])
    (cell,) = phasefleet.sweep(oscillators(200, robots=9, graph=cycle))["cells"]
    assert sorted(cell["windings"]) == ["-1", "1"]
    assert sum(cell["windings"].values()) == cell["outcomes"]["stuck"]


def test_a_star_told_to_balance_stops_in_two_clusters():
    (cell,) = phasefleet.sweep(oscillators(50, graph="star", policy={"goal": "balance"}))["cells"]
    assert (cell["clusters"], cell["order"]) == ({"2": 50}, pytest.approx(2 / 3))
    assert cell["time_to_goal"]["median"] is None


def test_seeds_are_paired_across_cells(tmp_path):
    fleet = oscillators(40, {"policy.gain": [1, 2]}, robots=2, duration=20, rate=50)
    rows = swept_rows(fleet, tmp_path)
    slow, fast = ([row["time_to_goal"] for row in rows if row["policy.gain"] == gain] for gain in (1, 2))
    assert len(set(slow)) > 20
    assert fast == pytest.approx(np.array(slow) / 2, abs=0.06)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_any_row_is_replayed_alone_on_its_own_graph(tmp_path, noise):
    fleet = oscillators(30, {"graph.rewire": [0.1, 0.5]}, robots=20, graph="small_world", noise=noise)
    rows = swept_rows(fleet, tmp_path)
    assert len({row["lambda2"] for row in rows}) > 50
    for row in rows[::11]:
        again = phasefleet.run(fleet, {"graph.rewire": row["graph.rewire"], "run": row["run"]})
        saved = phasefleet.load(tmp_path / "cells" / str(row["cell"]) / "fleet.yaml", {"run": row["run"]})
        for replay in (again, phasefleet.run(saved)):
            for key in ("outcome", "time_to_goal", "winding", "clusters", "mean_order", "control_effort"):
                assert replay[key] == pytest.approx(row[key], abs=1e-6)
        graph = nx.from_scipy_sparse_array(saved.graph.matrix())
        assert row["lambda2"] == pytest.approx(nx.laplacian_spectrum(graph)[1], abs=1e-7)
        assert row["censored"] == (row["outcome"] != "reached")
        assert row["observed_time"] == (180 if row["censored"] else row["time_to_goal"])


def test_results_do_not_depend_on_batches_or_on_a_folder(tmp_path, monkeypatch):
    fleet = oscillators(120, {"graph.kind": ["ring", "random"]}, noise=0.02, duration=30)
    whole, in_memory = swept_rows(fleet, tmp_path / "whole"), phasefleet.sweep(fleet)
    monkeypatch.setattr(plan, "BATCH_ROBOT_TICKS", 1)
    monkeypatch.setattr(plan, "KEPT_SIZE", 0)
    assert swept_rows(fleet, tmp_path / "cut") == whole
    assert phasefleet.sweep(fleet, out=tmp_path / "cut")["cells"] == in_memory["cells"]


def test_set_holds_a_varied_key_and_can_vary_another():
    fleet = oscillators(2, {"robots": [4, 5], "graph.kind": ["ring", "path"]})
    cells = phasefleet.sweep(fleet, {"robots": 3, "sweep.vary.policy.gain": [2]})["cells"]
    assert [cell["settings"] for cell in cells] == [
        {"graph.kind": kind, "policy.gain": 2} for kind in ("ring", "path")
    ]
    assert [cell["lambda2"] for cell in cells] == [3, 1]


def test_a_varied_key_may_be_absent_from_the_file_or_hold_a_whole_section(tmp_path):
    policies = [{"kind": "laplacian"}, {"kind": "rsap", "actions": 3, "beta": 10}]
    fleet = oscillators(2, {"robots": np.arange(3, 5), "policy": policies}, duration=5)
    del fleet["robots"]
    last = swept_rows(fleet, tmp_path)[-1]
    assert (last["robots"], last["policy"]) == (4, "{kind: rsap, actions: 3, beta: 10}")


STIFF_HUBS = {"robots": 60, "graph": "scale_free", "policy": {"normalize": "none", "gain": 1.4}}


@pytest.mark.parametrize(
    ("fleet", "cause"),
    [
        (oscillators(5, {"policy.gain": [1, 2, -1]}), "greater than 0.*in the cell policy.gain=-1"),
        (oscillators(5, {"policy.gian": [1]}), "did you mean 'gain'"),
        (oscillators(5, {"policy.gain": [1, 500]}), "unstable"),
        (oscillators(5, {"graph.file": ["absent.gml"]}), "absent.gml"),
        (oscillators(5, {"sweep.runs": [1]}), "cannot vary itself"),
        (oscillators(5, {"policy.gain": [1], "policy": ["laplacian"]}), "would replace policy.gain"),
        (oscillators(5, {key: list(range(1, 200)) for key in ("seed", "duration")}), "39,601 cells"),
        (oscillators(6_000_000, {"seed": [1, 2]}), "12,000,000 runs"),
        (oscillators(300, **STIFF_HUBS), "unstable.*graph of run [1-9]"),
        ({"robots": 3}, "sweep: this is missing"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run_or_folder(tmp_path, monkeypatch, fleet, cause):
    monkeypatch.delattr(workers, "run_batch")
    with pytest.raises(InputError, match=cause):
        phasefleet.sweep(fleet, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_sweep_without_a_folder_loads_no_table_or_plot_library():
    code = (
        f"import sys, phasefleet; phasefleet.sweep({oscillators(2)!r});"
        "print(sorted({'pyarrow', 'matplotlib', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
