"""The folder that a run leaves. docs/results.md describes its files."""

import itertools
import json
import os
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phasefleet.errors import InputError
from phasefleet.fleet.fleet import Fleet
from phasefleet.fleet.load import load
from phasefleet.fleet.saving import FLEET_FILE, save_fleet
from phasefleet.fleet.starts import own_start
from phasefleet.results.summary import FORMAT, summary, traced_results
from phasefleet.results.trace import Frames, read_trace

PathLike = str | os.PathLike[str]

MANIFEST = "run.json"
SUMMARY = "summary.json"
TRACE = "trace.npy"
EVENTS = "events.jsonl"
PICTURE = "run.png"
BAG = "bag"


def new_folder(out: PathLike | None, fleet: Fleet | str) -> Path:
    """`out` if it is new or empty; by default a new folder under ./results, named for the fleet and the time."""
    try:
        if out is not None:
            if Path(out).is_file() or (Path(out).is_dir() and any(Path(out).iterdir())):
                raise InputError(f"{out} is not empty, and results are never overwritten; name a new folder")
            Path(out).mkdir(parents=True, exist_ok=True)
            return Path(out)
        name = fleet if isinstance(fleet, str) else Path(fleet.document.source).stem
        stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
        Path("results").mkdir(exist_ok=True)
        for attempt in itertools.count(1):
            path = Path("results", stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                path.mkdir()
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise InputError(
            f"cannot make {error.filename}: {error.strerror}; name another folder with --out"
        ) from None
    return path


def write_json(path: Path, content: object) -> None:
    """Whole or not at all."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")
    draft.replace(path)


def read_json(path: Path) -> dict[str, Any]:
    """A file of this release's result format, or an older one."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if content.get("format", FORMAT) > FORMAT:
        raise InputError(
            f"{path} has result format version {content['format']}, and this release reads up to {FORMAT}; "
            "upgrade phasefleet"
        )
    return content


@dataclass(frozen=True)
class RunFolder:
    path: Path
    backend: str

    @classmethod
    def begin(cls, path: Path, fleet: Fleet, backend: str) -> "RunFolder":
        """Write all that is known before the run, so that a crash leaves enough to rebuild it."""
        from phasefleet import __version__

        started = datetime.now().astimezone().isoformat(timespec="seconds")
        write_json(
            path / MANIFEST,
            {"format": FORMAT, "phasefleet": __version__, "backend": backend, "started": started},
        )
        save_fleet(fleet, path, with_graph=fleet.settings.record)
        folder = cls(path, backend)
        vars(folder)["fleet"] = fleet
        return folder

    @classmethod
    def open(cls, path: PathLike) -> "RunFolder":
        if not Path(path, MANIFEST).is_file():
            raise InputError(f"{path} is not the folder of a run: it has no {MANIFEST}")
        return cls(Path(path), read_json(Path(path, MANIFEST))["backend"])

    @cached_property
    def fleet(self) -> Fleet:
        return load(self.path / FLEET_FILE)

    def frames(self) -> Frames | None:
        """None if the run was not recorded."""
        return read_trace(self.path / TRACE) if (self.path / TRACE).exists() else None

    def events(self) -> list[dict[str, Any]]:
        """Each has `time`, `event` and `detail`. A line cut short by a crash is left out."""
        path = self.path / EVENTS
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1]] if path.exists() else []

    def summary(self) -> dict[str, Any]:
        """The saved summary, rebuilt from the trace and saved if a crash left none."""
        if (self.path / SUMMARY).exists():
            return read_json(self.path / SUMMARY)
        frames = self.frames()
        if frames is None:
            raise InputError(f"{self.path} has neither a summary nor a trace, so there is nothing to show")
        return self.save_summary(self.summarise(frames, None))

    def summarise(self, frames: Frames, tick_rate: float | None) -> dict[str, Any]:
        bias = (
            own_start(self.fleet).bias[0] if self.backend in ("batch", "ros") else np.zeros(self.fleet.size)
        )
        return summary(
            self.fleet, traced_results(self.fleet, frames, bias), self.backend, tick_rate, self.events()
        )

    def save_summary(self, content: dict[str, Any]) -> dict[str, Any]:
        content = content | {"folder": str(self.path.resolve())}
        write_json(self.path / SUMMARY, content)
        return content
