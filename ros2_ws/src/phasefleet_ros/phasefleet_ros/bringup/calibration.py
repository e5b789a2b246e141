"""Turning one robot on the spot, and fitting   true turn rate = scale · command + bias + noise."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.control.elementary import TAU, wrap
from phasefleet.errors import RunError
from phasefleet.fleet.fleet import Fleet
from phasefleet_hardware.driver import CONNECT_TIMEOUT, Driver
from phasefleet_ros.bringup.access import open_bus, serial_port, watchdog
from phasefleet_ros.logic import cdr
from phasefleet_ros.logic.messages import Base, head
from phasefleet_ros.topics import Topics

PERIOD = 0.05  # s
SETTLE = 1.0  # s after each change of command, left out of the fit
SHARES = (0.5, -0.5, 1.0, -1.0)  # of the calibration's turn rate
FASTEST = 1.0  # rad/s
BASE_PATIENCE = 10.0  # s for a base and its watchdog to be found

# The newest heading, or None if nothing new has come.
Compass = Callable[[], float | None]


class Rig(NamedTuple):
    turn: Callable[[float], None]
    compass: Compass
    reference: str  # what the compass reads
    fastest: float


class Fit(NamedTuple):
    scale: float
    bias: float  # rad/s
    noise: float  # rad/√s


@contextmanager
def rig_for(fleet: Fleet, backend: str, index: int) -> Iterator[Rig]:
    name, robot = fleet.roster.names[index], fleet.roster[index]
    with ExitStack() as stack:
        needs_ros = backend == "real" and (robot.type == "ros" or robot.pose)
        bus = stack.enter_context(open_bus("calibrate")) if needs_ros else None
        if robot.make.serial:
            port, baud, emulator = stack.enter_context(serial_port(robot, backend))
            turn, compass = _serial(stack.enter_context(Driver(name, robot.type, port, robot.make, baud)))
            reference = "gyro" if robot.make.gyro else "odometry"
            if emulator:
                compass, reference = lambda: emulator.heading, "the emulator's true heading"
        else:
            stack.enter_context(watchdog(fleet, index))
            (turn, compass), reference = _ros_base(bus, fleet, index), "odometry"
        if bus and robot.pose:
            reference = Topics(fleet.settings.namespace).under(name, robot.pose.topic)
            compass = _listener(bus, reference, robot.pose.type)
        stack.callback(turn, 0.0)
        yield Rig(turn, compass, reference, min(FASTEST, robot.make.turn_limit / 2))


def _serial(driver: Driver) -> tuple[Callable[[float], None], Compass]:
    driver.wait_connected()

    def turn(rate: float) -> None:
        reading = driver.read()
        if rate and (reading.hazard or reading.problem):
            raise RunError(f"{driver.name}: {reading.hazard or reading.problem}")
        driver.command(0.0, rate)

    def compass() -> float:
        reading = driver.read()
        return reading.heading + reading.turn_rate * (time.monotonic() - reading.measured_at)

    return turn, compass


def _ros_base(bus: Any, fleet: Fleet, index: int) -> tuple[Callable[[float], None], Compass]:
    from phasefleet_ros.nodes.base_topics import BaseTopics
    from phasefleet_ros.nodes.presence import base_problem

    name, base = fleet.roster.names[index], BaseTopics(fleet, index, "real")
    send = bus.sender(base.commands, base.type)
    beacons = bus.subscribe(Topics(fleet.settings.namespace).under(name, "base"))

    def problem() -> str:
        beacon = head(Base, beacons.numbers())
        return base_problem(bus.node, base) or (
            "" if beacon and beacon.ready else "its watchdog did not start"
        )

    deadline = time.monotonic() + BASE_PATIENCE
    while found := problem():
        if time.monotonic() > deadline:
            raise RunError(f"{name}: {found}")
        time.sleep(PERIOD)
    return lambda rate: send(base.encode(time.time_ns(), 0.0, rate)), _listener(
        bus, base.odometry, "odometry"
    )


def _listener(bus: Any, topic: str, kind: str) -> Compass:
    from phasefleet_ros.nodes.base_topics import SOURCE_TYPES

    inbox = bus.subscribe(topic, SOURCE_TYPES[kind])

    def compass() -> float | None:
        data = inbox.take()
        found = cdr.read_source(data, kind) if data else None
        return found[1].heading if found else None

    return compass


def spin(
    rig: Rig, rate: float, is_enough: Callable[[float, float], bool], should_stop: Callable[[], bool]
) -> Floats:
    """Turn until `is_enough(seconds, angle)`. Returns rows of seconds and angle turned."""
    began = heard = time.monotonic()
    samples: list[tuple[float, float]] = []
    last, angle = math.nan, 0.0
    while not is_enough(time.monotonic() - began, angle):
        if should_stop():
            raise KeyboardInterrupt
        now, heading = time.monotonic(), rig.compass()
        if heading is not None:
            angle, last, heard = angle + wrap(heading - last) if samples else 0.0, heading, now
            samples.append((now - began, angle))
        elif now - heard > (SETTLE if samples else CONNECT_TIMEOUT):
            raise RunError(f"no heading arrives from {rig.reference}, so the robot has been stopped")
        rig.turn(rate if samples else 0.0)
        time.sleep(PERIOD)
    return np.array(samples).reshape(-1, 2)


def measure(rig: Rig, seconds: float, should_stop: Callable[[], bool]) -> Fit:
    """Both ways at two rates, for `seconds` each."""
    rates = [share * rig.fastest for share in SHARES]
    legs = [spin(rig, rate, lambda elapsed, _: elapsed > SETTLE + seconds, should_stop) for rate in rates]
    spin(rig, 0.0, lambda elapsed, _: elapsed > SETTLE, should_stop)
    return fit(rates, [leg[leg[:, 0] > SETTLE] for leg in legs])


def fit(rates: list[float], legs: list[Floats]) -> Fit:
    if min(map(len, legs)) < 4:
        raise RunError("too few headings arrived to fit anything; give the calibration more --seconds")
    slopes = [np.polyfit(leg[:, 0], leg[:, 1], 1)[0] for leg in legs]
    scale, bias = np.polyfit(rates, slopes, 1)
    if not 0.2 < scale < 5:
        raise RunError(
            f"the robot turned {scale:.2f} times as asked; check its wheels, their wiring and the pose source"
        )
    steps = [np.diff(leg[:, 1]) - slope * np.diff(leg[:, 0]) for leg, slope in zip(legs, slopes, strict=True)]
    # The lag-one covariance cancels the sensor's own noise, which does not accumulate.
    wander = sum(step @ step + 2 * step[1:] @ step[:-1] for step in steps) / sum(
        np.ptp(leg[:, 0]) for leg in legs
    )
    return Fit(float(scale), float(bias), math.sqrt(max(wander, 0.0)))


def turn_by_odometry(rig: Rig, turns: int, should_stop: Callable[[], bool]) -> float:
    """About this many whole turns to the left, for a person to check against a mark. Returns the angle read."""
    longest, stopped_at = 3 * turns * TAU / rig.fastest, math.inf

    def is_enough(elapsed: float, angle: float) -> bool:
        nonlocal stopped_at
        if angle >= turns * TAU or elapsed > longest:
            stopped_at = min(stopped_at, elapsed)
        return elapsed > stopped_at + SETTLE

    # One spin, so that the angle includes the coast after the stop.
    coasting = rig._replace(turn=lambda rate: rig.turn(rate if stopped_at == math.inf else 0.0))
    return float(spin(coasting, rig.fastest, is_enough, should_stop)[-1, 1])
