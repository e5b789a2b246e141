import json

import pytest

import phasefleet
from phasefleet.control.holds import Hold
from phasefleet.results.folder import RunFolder
from phasefleet.results.trace import TraceWriter


@pytest.fixture(scope="session")
def parked(tmp_path_factory):
    """Two robots drive at a wall 0.4 m ahead, until safety stops them."""
    robots = {"ada": {"position": [0.6, 0.3], "heading": 0}, "bo": {"position": [0.6, -0.3], "heading": 0}}
    folder = tmp_path_factory.mktemp("parked")
    phasefleet.run({"duration": 12, "arena": {"x": [-1, 1], "y": [-1, 1]}, "robots": robots}, out=folder)
    return folder


@pytest.fixture
def crashed(parked, tmp_path):
    """That run as a kill leaves it on ROS: no summary, half a frame and half an event at the end."""
    source = RunFolder.open(parked)
    RunFolder.begin(tmp_path, source.fleet, "ros")
    frames = source.frames()[:101].copy()
    frames["held"][:20, 1], frames["speed"][:20, 1] = Hold.ABSENT, 0
    for name in ("heading", "x", "y"):
        frames[name][:20, 1] = float("nan")
    trace = TraceWriter(tmp_path / "trace.npy", 2)
    trace.append(frames)
    trace.close()
    (tmp_path / "trace.npy").write_bytes((tmp_path / "trace.npy").read_bytes()[:-30])
    event = json.dumps({"time": 1.0, "event": "stop", "detail": "</td><script>alert(1)</script>"})
    (tmp_path / "events.jsonl").write_text(f"{event}\n{event[:20]}")
    return tmp_path
