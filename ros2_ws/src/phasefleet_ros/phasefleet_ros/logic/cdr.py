"""The few standard messages that travel every tick, as serialised bytes.

Building rclpy's message objects costs several times more than sending them. Readers return None for bytes
that are cut short or hold a number that is not finite.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

LITTLE_ENDIAN = b"\0\1\0\0"
NANO = 10**9


class Pose(NamedTuple):
    position: complex
    heading: float


def numbers(values: Sequence[float]) -> bytes:
    """A Float64MultiArray with no layout."""
    return struct.pack(f"<4s8xI4x{len(values)}d", LITTLE_ENDIAN, len(values), *values)


def read_numbers(data: bytes) -> tuple[float, ...]:
    """Empty for anything but what `numbers` writes. NaN passes, since it marks what is unknown."""
    try:
        start, layout, count = struct.unpack_from("<2s2xI4xI", data)
        return struct.unpack_from(f"<{count}d", data, 20) if (start, layout) == (LITTLE_ENDIAN[:2], 0) else ()
    except struct.error:
        return ()


class Stamped:
    """Writes a message of a header, perhaps a child frame, and then doubles laid out as `body`."""

    def __init__(self, body: str, *frames: str) -> None:
        names = b""
        for frame in frames:
            names += bytes(-len(names) % 4) + struct.pack("<I", len(frame) + 1) + frame.encode() + b"\0"
        self._names = names + bytes(-len(names) % 8)
        self._pack = struct.Struct(f"<4siI{len(self._names)}s{body}").pack

    def __call__(self, stamp: int, *values: float) -> bytes:
        return self._pack(LITTLE_ENDIAN, stamp // NANO, stamp % NANO, self._names, *values)


# Only what moves in the plane is written: x, y, and the quaternion's z and w; forward speed and turn rate.
POSE, TWIST, COVARIANCE = "2d24x2d", "d32xd", "288x"


def planar(pose: Pose) -> tuple[float, float, float, float]:
    return pose.position.real, pose.position.imag, math.sin(pose.heading / 2), math.cos(pose.heading / 2)


def pose_writer(frame: str) -> Stamped:
    return Stamped(POSE, frame)


def odometry_writer(frame: str, child: str) -> Stamped:
    return Stamped(POSE + COVARIANCE + TWIST + COVARIANCE, frame, child)


def twist(speed: float, turn_rate: float) -> bytes:
    return struct.pack(f"<4s{TWIST}", LITTLE_ENDIAN, speed, turn_rate)


def _read(data: bytes, frames: int, count: int) -> tuple[int, tuple[float, ...]] | None:
    """The stamp and the first doubles of a message with this many frame names. With none it has no header."""
    try:
        order, stamp, offset = "<" if data[1] else ">", 0, 0
        if frames:
            seconds, nanoseconds = struct.unpack_from(order + "iI", data, 4)
            stamp, offset = seconds * NANO + nanoseconds, 8
        for _ in range(frames):
            offset += -offset % 4
            offset += 4 + struct.unpack_from(order + "I", data, 4 + offset)[0]
        values = struct.unpack_from(f"{order}{count}d", data, 4 + offset + -offset % 8)
    except (struct.error, IndexError):
        return None
    return (stamp, values) if math.isfinite(sum(values)) else None


def _yaw(x: float, y: float, z: float, w: float) -> float | None:
    """None unless the quaternion is a rotation, which the zeros of a lost body are not."""
    if not 0.8 < x * x + y * y + z * z + w * w < 1.2:
        return None
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def read_pose(data: bytes, frames: int) -> tuple[int, Pose] | None:
    """The stamp and pose of a PoseStamped, which names one frame, or an Odometry, which names two."""
    found = _read(data, frames, 7)
    if found is None or (heading := _yaw(*found[1][3:])) is None:
        return None
    return found[0], Pose(complex(found[1][0], found[1][1]), heading)


def read_source(data: bytes, kind: str) -> tuple[int, Pose] | None:
    """The same for any type of outside pose source. An IMU's position is 0."""
    if kind != "imu":
        return read_pose(data, 2 if kind == "odometry" else 1)
    found = _read(data, 1, 5)
    # A first covariance of −1 says that the IMU gives no orientation.
    if found is None or found[1][4] == -1 or (heading := _yaw(*found[1][:4])) is None:
        return None
    return found[0], Pose(0j, heading)


def read_twist(data: bytes, stamped: bool) -> tuple[int, float, float] | None:
    """The stamp, speed and turn rate."""
    found = _read(data, stamped, 6)
    return found and (found[0], found[1][0], found[1][5])
