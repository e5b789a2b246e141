"""A serial port that never blocks, and whose errors say what to do."""

import errno
import os
import termios
from contextlib import suppress

import serial

BUSY = "the port is busy; another driver or program has it open"
FORBIDDEN = "permission denied; join the dialout group and log in again, or install the udev rules"
CAUSES = {
    errno.ENOENT: "the port does not exist; check the cable, and the names in /dev/serial/by-id",
    errno.EACCES: FORBIDDEN,
    errno.EPERM: FORBIDDEN,
    errno.EBUSY: BUSY,
    errno.EAGAIN: BUSY,
}
LOST = "the port was lost; the cable is out or the radio link dropped"


class PortError(Exception):
    """The port cannot be used, and must be opened again."""


class Port:
    def __init__(self, path: str, baud: int) -> None:
        try:
            self._serial = serial.Serial(path, baud, timeout=0, exclusive=True)
        except OSError as error:
            cause = CAUSES.get(error.errno or 0, f"it does not open as a serial port ({error})")
            raise PortError(cause) from error
        except (ValueError, termios.error) as error:
            raise PortError(f"the port cannot be set to {baud} baud ({error})") from error
        # USB adapters otherwise hold bytes back for 16 ms. Other ports have no such setting.
        with suppress(ValueError, NotImplementedError):
            self._serial.set_low_latency_mode(True)

    def fileno(self) -> int:
        return self._serial.fileno()

    def read(self) -> bytes:
        try:
            return self._serial.read(4096)
        except OSError as error:
            raise PortError(LOST) from error

    def write(self, data: bytes) -> None:
        """Send in one system call, so that no death of this process can tear a command."""
        try:
            written = os.write(self.fileno(), data)
        except BlockingIOError:
            written = 0
        except OSError as error:
            raise PortError(LOST) from error
        if written < len(data):
            self.discard_output()
            raise PortError("the port takes no more bytes; the radio link or the adapter has stalled")

    def discard_output(self) -> None:
        with suppress(termios.error):
            self._serial.reset_output_buffer()

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()
