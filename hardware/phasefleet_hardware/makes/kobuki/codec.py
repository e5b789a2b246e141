"""Kobuki: checksummed frames of blocks in both directions."""

import math
import struct
from functools import reduce
from operator import xor

from phasefleet_hardware.codec import FramedCodec, Pair, Sample, contact_hazard
from phasefleet_hardware.makes.kobuki.limits import FLAT, HALF_TRACK, LIMITS, MM_PER_COUNT

HEADER = b"\xaa\x55"
BASE_CONTROL, CORE_SENSORS, INERTIA = 1, 1, 4
CORE = struct.Struct("<HBBBHH4xBx")
ANGLE = struct.Struct("<h5x")
STRAIGHT, SPIN, WIDEST = 0, 1, 32767  # radii, mm
LONGEST_PAYLOAD = 128  # the usual blocks and every optional one take 109 bytes


def base_control(speed: int, radius: int) -> bytes:
    body = struct.pack("<BBBhh", 6, BASE_CONTROL, 4, speed, radius)
    return HEADER + body + bytes([reduce(xor, body)])


def split_blocks(payload: bytes) -> dict[int, bytes]:
    """The data by block id, or nothing if the lengths do not add up."""
    blocks, start = {}, 0
    while start + 2 <= len(payload):
        end = start + 2 + payload[start + 1]
        blocks[payload[start]] = payload[start + 2 : end]
        start = end
    return blocks if start == len(payload) else {}


class KobukiCodec(FramedCodec):
    limits = LIMITS
    header = HEADER
    stop = base_control(0, STRAIGHT) * 20  # a torn header can swallow 171 bytes

    def __init__(self) -> None:
        super().__init__()
        self._milliseconds = 0

    def is_length(self, length: int) -> bool:
        return 2 <= length <= LONGEST_PAYLOAD

    def is_intact(self, frame: bytes) -> bool:
        return reduce(xor, frame[2:]) == 0 and bool(split_blocks(frame[3:-1]))

    def decode(self, payload: bytes) -> Sample | None:
        blocks = split_blocks(payload)
        core, inertia = blocks.get(CORE_SENSORS, b""), blocks.get(INERTIA, b"")
        if len(core) != CORE.size or len(inertia) != ANGLE.size:
            return None
        milliseconds, bump, wheel_drop, cliff, left, right, decivolts = CORE.unpack(core)
        elapsed, self._milliseconds = (milliseconds - self._milliseconds) % 65536, milliseconds
        return Sample(
            left,
            right,
            interval=elapsed / 1000,
            gyro=math.radians(ANGLE.unpack(inertia)[0] / 100),
            battery=decivolts / 10,
            flat=decivolts / 10 <= FLAT,
            hazard=contact_hazard(bump, cliff, wheel_drop),
        )

    def drive(self, left: float, right: float) -> tuple[bytes, Pair]:
        forward, turning = (right + left) / 2 * MM_PER_COUNT, (right - left) / 2 * MM_PER_COUNT
        exact_radius = HALF_TRACK * forward / turning if turning else math.inf
        if abs(exact_radius) > WIDEST:
            speed, radius, shares = round(forward), STRAIGHT, (1.0, 1.0)
        elif abs(exact_radius) < 1.5:
            speed, radius, shares = round(turning), SPIN, (-1.0, 1.0)
        else:  # the speed is the outer wheel's
            radius = round(exact_radius)
            inner = (abs(radius) - HALF_TRACK) / (abs(radius) + HALF_TRACK)
            speed = round((right if radius > 0 else left) * MM_PER_COUNT)
            shares = (inner, 1.0) if radius > 0 else (1.0, inner)
        rate = speed / MM_PER_COUNT
        return base_control(speed, radius), (rate * shares[0], rate * shares[1])
