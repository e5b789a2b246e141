"""Collision and wall avoidance, and the wheels' limits.

Heading is the experiment, so these rules give up forward speed and keep the turn rate. Towards each obstacle

    speed · cos(bearing) ≤ APPROACH_RATE · room

where the room is the gap, less this robot's stopping distance and how far the other can have moved since it
was seen. Each robot only limits its own approach, and that is enough when all do.
"""

import math
from typing import NamedTuple

from phasefleet.arrays import Numbers
from phasefleet.control.elementary import dot

APPROACH_RATE = 2.0  # 1/s
MARGIN = 0.02  # m
HEADING_DOUBT = 0.05  # rad; a robot that believes it drives along a wall may be creeping into it


class Arena(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float


OPEN_FLOOR = Arena(-math.inf, math.inf, -math.inf, math.inf)


class Chassis(NamedTuple):
    """What the rules need to know of one robot."""

    speed: Numbers  # nominal, and never exceeded
    size: Numbers  # radius plus position error
    clearance: Numbers  # size plus margin and stopping distance; 0 for a point, which avoids nothing
    doubt: Numbers  # heading error, rad
    blind_time: Numbers  # the longest it can drive on after the last position that others have of it
    max_turn_rate: Numbers
    max_wheel_speed: Numbers
    half_track: Numbers


def within_wheels(chassis: Chassis, turn_rate: float) -> tuple[float, float]:
    """The speed and turn rate that the wheels can give."""
    turn_rate = max(-chassis.max_turn_rate, min(turn_rate, chassis.max_turn_rate))
    spare = chassis.max_wheel_speed - abs(turn_rate) * chassis.half_track
    return max(0.0, min(chassis.speed, spare)), turn_rate


def reach(chassis: Chassis, age: Numbers) -> Numbers:
    """The radius of the disc that holds a robot whose position is `age` seconds old."""
    driven = 0.5 * (age + chassis.blind_time - abs(age - chassis.blind_time))  # min(), for arrays too
    return chassis.size + chassis.speed * driven


def horizon(chassis: Chassis) -> Numbers:
    """An obstacle whose edge is further than this from the robot's centre cannot slow it."""
    return chassis.clearance + chassis.speed * (1 + chassis.doubt) / APPROACH_RATE


def _approach(chassis: Chassis, speed: float, gap: float, cos_bearing: float) -> float:
    closing = cos_bearing + chassis.doubt
    allowed = APPROACH_RATE * max(gap - chassis.clearance, 0.0)
    return allowed / closing if speed * closing > allowed else speed


def avoid_disc(chassis: Chassis, speed: float, phasor: complex, offset: complex, radius: float) -> float:
    """Limit `speed` for a disc whose centre lies at `offset` from the robot's."""
    distance = math.sqrt(dot(offset, offset))
    return _approach(chassis, speed, distance - radius, dot(phasor, offset) / distance if distance else 1.0)


def avoid_walls(chassis: Chassis, speed: float, phasor: complex, position: complex, arena: Arena) -> float:
    speed = _approach(chassis, speed, position.real - arena.left, -phasor.real)
    speed = _approach(chassis, speed, arena.right - position.real, phasor.real)
    speed = _approach(chassis, speed, position.imag - arena.bottom, -phasor.imag)
    return _approach(chassis, speed, arena.top - position.imag, phasor.imag)
