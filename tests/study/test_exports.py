import csv
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyarrow.parquet as pq
import pytest
import scipy.io
from PIL import Image
from typer.testing import CliRunner

import phasefleet
from phasefleet import InputError
from phasefleet.study.folder import SweepFolder
from phasefleet.study.plots import sweep_plots
from phasefleet.study.thresholds import expectation, threshold
from phasefleet_cli.main import app

EXAMPLES = Path(__file__).parents[2] / "examples"
# A formula to a spreadsheet, markup to a browser, and broken maths to Matplotlib and LaTeX.
AWKWARD = "=1+<script>$^$&_.csv"


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0
    return json.loads(result.stdout)


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The tutorial's path, from a graph file to a sweep's folder."""
    folder = tmp_path_factory.mktemp("study")
    shutil.copy(EXAMPLES / "warehouse.csv", folder)
    (folder / AWKWARD).write_text("a b\nb c\n")
    vary = {"graph.file": ["warehouse.csv", AWKWARD], "policy.gain": [1, 2]}
    fleet = {"duration": 100, "defaults": {"type": "oscillator"}, "sweep": {"runs": 50, "vary": vary}}
    (folder / "study.yaml").write_text(json.dumps(fleet))
    command("sweep", folder / "study.yaml", "--out", folder / "out")
    return folder / "out"


def test_graph_says_what_a_file_holds_and_draws_it(tmp_path):
    found = command("graph", EXAMPLES / "warehouse.csv", "--draw", tmp_path / "graph.png")
    facts = [
        found[key] for key in ("nodes", "edges", "directed", "weighted", "loops", "repeats", "components")
    ]
    assert facts == [12, 12, False, True, 1, 1, 1]
    assert np.asarray(Image.open(tmp_path / "graph.png")).std() > 5
    assert command("graph", EXAMPLES / "warehouse.csv", "--directed", "--no-weights")["edges"] == 13


def test_exported_tables_hold_the_parquet_tables_numbers_and_keep_text_as_text(sweep, tmp_path):
    command("export", sweep, "--format", "CSV,mat,tex", "--out", tmp_path)
    table, runs = pq.read_table(sweep / "runs.parquet"), read_csv(tmp_path / "runs.csv")
    matlab = scipy.io.loadmat(tmp_path / "results.mat", simplify_cells=True)
    times = table["time_to_goal"].to_numpy()
    assert np.isnan(times).any()
    assert np.array_equal([float(row["time_to_goal"] or "nan") for row in runs], times, equal_nan=True)
    assert np.array_equal(matlab["runs"]["time_to_goal"], times, equal_nan=True)
    assert list(matlab["runs"]["outcome"]) == table["outcome"].to_pylist()
    assert list(matlab["cells"]["policy_gain"]) == [1, 2, 1, 2]
    cells = read_csv(tmp_path / "cells.csv")
    assert sum(int(cell["reached"]) for cell in cells) == np.isfinite(times).sum()
    assert runs[-1]["graph.file"] == cells[-1]["graph.file"] == f"'{AWKWARD}"
    assert r"\$\textasciicircum{}\$\&\_.csv" in (tmp_path / "table.tex").read_text()
    with pytest.raises(InputError, match="not empty"):
        phasefleet.export(sweep, out=tmp_path)


def test_a_sweeps_report_has_every_comparison_and_no_markup_of_the_users(sweep):
    page = Path(command("report", sweep)["report"]).read_text()
    for name in (
        "outcomes",
        "order_bands",
        "survival",
        "time_against_lambda2",
        "order_against_2_policy_gain",
    ):
        assert f'<figure id="{name}">' in page
    assert "<script" not in page
    assert "=1+&lt;script&gt;" in page


def test_the_survival_figure_ends_at_the_share_that_never_arrived(sweep):
    folder = SweepFolder.open(sweep)
    plot = next(plot for plot in sweep_plots(folder) if plot.name == "survival")
    assert plot.figure.axes[0].lines[0].get_ydata()[-1] == pytest.approx(1 - folder.cells[0]["success_rate"])


@pytest.mark.parametrize(
    ("key", "values", "policy", "noise", "truth"),
    [
        # Identical robots: R_c = 1/(2σ⁴) in the game, and the Kuramoto model locks once the gain passes σ².
        ("policy.penalty", [10, 80], {"kind": "galerkin", "penalty": 10}, 0.1**0.5, 50),
        ("noise", [0.3, 0.8], {"kind": "galerkin", "penalty": 8}, 0.3, 0.5),
        ("policy.gain", [0.1, 1], {"kind": "laplacian"}, 0.5, 0.25),
        ("omega0", [0, 1], {"kind": "laplacian"}, 0.5, None),
    ],
)
def test_the_threshold_along_a_swept_number_is_the_closed_form(key, values, policy, noise, truth):
    fleet = phasefleet.load(
        {"robots": 100, "noise": noise, "defaults": {"type": "oscillator"}, "policy": policy}
    )
    expected = [expectation(phasefleet.load(fleet, {key: value})) for value in values]
    assert threshold(key, values, fleet, expected) == pytest.approx(truth, rel=1e-3)


def test_a_run_exports_its_trace_figures_and_a_moving_gif(tmp_path):
    summary = phasefleet.run(EXAMPLES / "demo.yaml", {"duration": 1}, out=tmp_path)
    command("export", tmp_path, "--format", "csv,mat,pdf,svg,gif")
    out = tmp_path / "export"
    last = read_csv(out / "trace.csv")[-1]
    assert [float(last["x"]), float(last["y"])] == summary["robots"][last["robot"]]["position"]
    assert scipy.io.loadmat(out / "results.mat", simplify_cells=True)["trace"]["heading"].shape == (21, 6)
    assert (out / "order.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in (out / "order.pdf").read_bytes()
    assert ElementTree.parse(out / "paths.svg").getroot().tag.endswith("svg")
    assert Image.open(out / "run.gif").n_frames == 21


@pytest.mark.parametrize(
    ("formats", "cause"), [(["gif"], "one recorded run"), (["cvs"], "did you mean 'csv'")]
)
def test_a_format_that_cannot_be_given_is_refused(sweep, formats, cause):
    with pytest.raises(InputError, match=cause):
        phasefleet.export(sweep, formats=formats)
