"""Reaching a robot without the nodes: its port, real or emulated, and the ROS network."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from phasefleet.fleet.robot import Robot
from phasefleet_firmware_sim.emulator import Emulator, serve
from phasefleet_ros import network

if TYPE_CHECKING:
    from phasefleet_ros.nodes.bus import Bus


@contextmanager
def serial_port(robot: Robot, backend: str) -> Iterator[tuple[str, int | None, Emulator | None]]:
    """The port, its baud rate, and on `emulated` the emulator behind it."""
    if backend == "real":
        yield str(robot.port), robot.baud, None
        return
    done = threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        Emulator(
            robot.type, Path(folder, "port"), robot.make, wheel_mismatch=robot.wheels.mismatch
        ) as emulator,
    ):
        thread = threading.Thread(target=serve, args=([emulator], lambda: not done.is_set(), 0.01))
        thread.start()
        try:
            yield str(emulator.link), None, emulator
        finally:
            done.set()
            thread.join()


def open_bus(name: str) -> "Bus":
    """On the caller's own network, since only real robots are looked for."""
    network.require_ros()
    from phasefleet_ros.nodes.bus import Bus

    return Bus(name, parameters=False)
