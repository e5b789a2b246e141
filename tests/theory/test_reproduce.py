import json

import pytest
from typer.testing import CliRunner

from phasefleet_cli.main import app


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce")
    result = CliRunner().invoke(app, ["reproduce", "--out", str(folder)], catch_exceptions=False)
    return folder, result.stdout, json.loads((folder / "reproduction.json").read_text())


def test_every_figure_is_drawn_and_every_row_printed(reproduced):
    folder, printed, content = reproduced
    assert sorted(path.name for path in folder.glob("*.png")) == sorted(content["figures"])
    assert len(content["figures"]) == 12
    assert all(row["quantity"] in printed for row in content["table"])


def test_only_the_errata_and_the_bounds_differ_from_what_was_published(reproduced):
    for row in reproduced[2]["table"]:
        excused = any(word in row["remark"] for word in ("erratum", "bound", "unknown"))
        if row["published"] is not None and not excused:
            assert row["computed"] == pytest.approx(row["published"], rel=0.05, abs=2e-3), row


def test_regret_falls_faster_than_the_papers_bound(reproduced):
    (row,) = (row for row in reproduced[2]["table"] if "regret" in row["quantity"])
    assert row["computed"] == pytest.approx(-1, abs=0.15)
