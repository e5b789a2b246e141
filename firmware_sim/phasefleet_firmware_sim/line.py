"""The cable: a pseudo-terminal, and wires that carry bytes no faster than the baud rate."""

import math
import os
import pty
import random
import select
import termios
import tty
from contextlib import suppress
from pathlib import Path

from phasefleet.errors import InputError

BITS_PER_BYTE = 10
LONGEST_BACKLOG = 4096


class Terminal:
    """The robot's end of a pseudo-terminal, whose other end has the name `link`."""

    def __init__(self, link: Path, baud: int) -> None:
        if link.exists() and not (link.is_symlink() and link.resolve().is_relative_to("/dev/pts")):
            raise InputError(f"{link} exists and is not an emulator's link; choose another path")
        self._link = link
        self._speed: int = getattr(termios, f"B{baud}")
        self.descriptor, host_end = pty.openpty()
        self._name = Path(os.ttyname(host_end))
        tty.setraw(host_end)
        settings = termios.tcgetattr(host_end)
        settings[tty.ISPEED] = settings[tty.OSPEED] = self._speed
        termios.tcsetattr(host_end, termios.TCSANOW, settings)
        os.close(host_end)  # so that a hang-up shows whether a host has the port open
        os.set_blocking(self.descriptor, False)
        self._poller = select.poll()
        self._poller.register(self.descriptor, select.POLLIN)
        self.has_host = False
        try:
            link.unlink(missing_ok=True)
            link.symlink_to(self._name)
        except OSError as error:
            os.close(self.descriptor)
            raise InputError(f"cannot create the link {link}: {error.strerror}") from error

    def read(self) -> bytes:
        """What the host has sent. Also brings `has_host` up to date."""
        events = sum(event for _, event in self._poller.poll(0))
        self.has_host = not events & select.POLLHUP
        with suppress(OSError):
            return os.read(self.descriptor, LONGEST_BACKLOG) if events & select.POLLIN else b""
        return b""

    def write(self, data: bytes) -> None:
        if self.has_host:
            with suppress(OSError):  # a host that does not read loses bytes, as on a real line
                os.write(self.descriptor, data)

    def baud_matches(self) -> bool:
        return bool(termios.tcgetattr(self.descriptor)[tty.OSPEED] == self._speed)

    def close(self) -> None:
        if self._link.is_symlink() and self._link.readlink() == self._name:
            self._link.unlink()
        os.close(self.descriptor)


class Wire:
    """One direction of the line."""

    def __init__(self, baud: int) -> None:
        self._byte_time = BITS_PER_BYTE / baud
        self._bytes = bytearray()
        self._started = 0.0  # when the first waiting byte set out

    def put(self, data: bytes, now: float) -> None:
        if not self._bytes:
            self._started = now
        self._bytes += data[: LONGEST_BACKLOG - len(self._bytes)]

    def take(self, now: float, most: int = LONGEST_BACKLOG) -> bytes:
        count = max(0, min(int((now - self._started) / self._byte_time + 1e-3), most))
        arrived = bytes(self._bytes[:count])
        del self._bytes[:count]
        self._started += len(arrived) * self._byte_time
        return arrived

    def due(self, most: int) -> float:
        """When this many bytes will have arrived, or all of them if there are fewer."""
        return self._started + min(len(self._bytes), most) * self._byte_time if self._bytes else math.inf


def corrupted(data: bytes, probability: float, chance: random.Random) -> bytes:
    """Each byte may be changed, lost, or followed by a stray one."""
    result = bytearray()
    for byte in data:
        if chance.random() < probability:
            stray = chance.randrange(256)
            result.extend(chance.choice(([stray], [], [byte, stray])))
        else:
            result.append(byte)
    return bytes(result)
