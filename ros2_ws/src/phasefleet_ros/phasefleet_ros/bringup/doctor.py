"""Checks each robot's port, protocol, battery, topics and clock. It moves nothing."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from phasefleet.errors import RunError
from phasefleet.fleet.fleet import Fleet
from phasefleet_hardware.driver import probe
from phasefleet_ros.bringup.access import open_bus, serial_port
from phasefleet_ros.logic import cdr
from phasefleet_ros.logic.roll import SKEW_WORTH_TELLING
from phasefleet_ros.topics import Topics

LISTEN_FOR = 4.0  # s


class Finding(NamedTuple):
    robot: str
    check: str
    ok: bool
    detail: str


class Stream(NamedTuple):
    robot: str
    check: str
    topic: str
    kind: str
    lifetime: float


def examine(fleet: Fleet, backend: str, robots: list[int]) -> list[Finding]:
    serial = [index for index in robots if fleet.roster[index].make.serial]
    on_ros = [index for index in robots if fleet.roster[index].type == "ros" or fleet.roster[index].pose]
    with ThreadPoolExecutor(max(len(serial), 1)) as pool:
        probes = [pool.submit(_examine_port, fleet, backend, index) for index in serial]
        findings = _examine_topics(fleet, on_ros) if on_ros and backend == "real" else []
        findings = [finding for done in probes for finding in done.result()] + findings
    return sorted(findings, key=lambda finding: fleet.roster.names.index(finding.robot))


def _examine_port(fleet: Fleet, backend: str, index: int) -> list[Finding]:
    name, robot = fleet.roster.names[index], fleet.roster[index]
    with serial_port(robot, backend) as (port, baud, _):
        try:
            reading = probe(name, robot.type, port, robot.make, baud)
        except RunError as error:
            return [Finding(name, "port", False, str(error))]
    battery = "this make does not report it" if reading.battery is None else f"{reading.battery:.1f} V"
    is_flat = "battery" in (reading.hazard or "")
    findings = [
        Finding(name, "port", True, f"{port} opens, and speaks the {robot.type} protocol"),
        Finding(name, "battery", not is_flat, str(reading.hazard) if is_flat else battery),
    ]
    return findings + (
        [Finding(name, "hazard", False, reading.hazard)] if reading.hazard and not is_flat else []
    )


def _examine_topics(fleet: Fleet, robots: list[int]) -> list[Finding]:
    with open_bus("doctor") as bus:
        from phasefleet_ros.nodes.base_topics import SOURCE_TYPES, BaseTopics
        from phasefleet_ros.nodes.presence import base_problem

        streams, bases, topics = [], {}, Topics(fleet.settings.namespace)
        for index in robots:
            name, robot = fleet.roster.names[index], fleet.roster[index]
            if robot.type == "ros":
                bases[name] = BaseTopics(fleet, index, "real")
                streams.append(
                    Stream(name, "odometry", bases[name].odometry, "odometry", fleet.lifetimes.pose)
                )
            if source := robot.pose:
                streams.append(
                    Stream(name, "pose", topics.under(name, source.topic), source.type, source.timeout)
                )
        inboxes = [bus.subscribe(stream.topic, SOURCE_TYPES[stream.kind], depth=2000) for stream in streams]
        time.sleep(LISTEN_FOR)
        findings = []
        for name, topic in bases.items():
            problem = base_problem(bus.node, topic)
            findings.append(
                Finding(name, "base", not problem, problem or f"it takes commands on {topic.commands}")
            )
        for stream, inbox in zip(streams, inboxes, strict=True):
            findings += _examine_stream(stream, list(inbox.take_all()))
    return findings


def _examine_stream(stream: Stream, samples: list[tuple[bytes, int]]) -> list[Finding]:
    name, check, topic, kind, limit = stream
    poses = [(found[0], received) for data, received in samples if (found := cdr.read_source(data, kind))]
    if len(poses) < 2:
        cause = (
            "holds only zeros or NaN, so the body may be out of view"
            if len(samples) > 1
            else f"carries no {kind}"
        )
        return [Finding(name, check, False, f"{topic} {cause}")]
    period = (poses[-1][1] - poses[0][1]) / (len(poses) - 1) / cdr.NANO
    rate = f"{topic} arrives at {1 / max(period, 1e-6):.0f} Hz"
    findings = [
        Finding(
            name, check, period < limit, rate + ("" if period < limit else f"; a pose lasts only {limit:g} s")
        )
    ]
    if poses[-1][0]:
        skew = max(stamp - received for stamp, received in poses) / cdr.NANO
        # The agents ignore stamps, but a base may drop commands whose stamps look old.
        mend = "; set the clocks with chrony" if abs(skew) > SKEW_WORTH_TELLING else ""
        findings.append(
            Finding(name, "clock", not mend, f"the stamps on {topic} are {skew:+.2f} s from this clock{mend}")
        )
    return findings
