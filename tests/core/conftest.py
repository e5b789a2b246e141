import sys
from typing import NamedTuple

import pytest

from phasefleet_cli.main import main


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="fleet.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `phasefleet` in this process, from tmp_path. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["phasefleet", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def no_picture(monkeypatch):
    """Drawing takes longer than a short run, and has its own tests."""
    monkeypatch.setattr("phasefleet.report.picture.draw_picture", lambda folder: None)
