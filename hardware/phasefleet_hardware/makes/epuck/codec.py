"""Advanced sercom: text to identify the robot, then binary commands whose replies have no framing."""

import re
import struct

from phasefleet_hardware.codec import Codec, Pair, Sample, counted
from phasefleet_hardware.makes.epuck.limits import EPUCK1_CLOCK, EPUCK2_CLOCK, FLAT, LIMITS

SET_SPEEDS = 0xBC
RESYNC = bytes(24) + b"X\r"  # ends any half-sent command, binary or text
IDENTITY = re.compile(rb"v,([ -~]+)\r\n([ -~]+\r\n)?z,Command not found\r\n")
TEXT_REPLY = re.compile(rb"z,Command not found\r\n|d\r\n|b,\d+ \((\d{1,3})%\)\r\n")
COUNTERS_TWICE = struct.Struct("<4H")
AGREEMENT = 2  # steps between the two reads, which stand in for a checksum
LONGEST_REPLY = 256


class EpuckCodec(Codec):
    limits = LIMITS
    stop = RESYNC + b"D,0,0\r"
    hello = b"V\rX\r"  # the version has one line or two, so an unknown command marks its end

    def __init__(self) -> None:
        super().__init__()
        self._request = b""
        self._reply_size = COUNTERS_TWICE.size
        self._clock = EPUCK1_CLOCK
        self._waiting = False
        self._flat = False

    def feed(self, data: bytes) -> list[Sample]:
        self.buffer += data
        del self.buffer[:-LONGEST_REPLY]
        if not self._request:
            self._identify()
            return []
        # Late replies arrive together. Any left in the buffer would delay every sample from then on.
        replies = list(iter(self._take_reply, None))
        if not (replies and self._waiting):
            return []
        self._waiting = False
        return replies[-1:]

    def drive(self, left: float, right: float) -> tuple[bytes, Pair]:
        speeds = round(left), round(right)
        return struct.pack("<Bhhx", SET_SPEEDS, *speeds), (self._real(speeds[0]), self._real(speeds[1]))

    def prompt(self) -> bytes:
        if not self._request:
            return b""
        missed, self._waiting = self._waiting, True
        if not missed:
            return self._request
        self.rejected += bool(self.buffer)
        self.buffer.clear()
        return RESYNC + self._request

    def _identify(self) -> None:
        if not (identity := IDENTITY.search(self.buffer)):
            return
        if identity[1].startswith(b"Version 2"):
            self._request, self._clock = (
                b"b\r\xaf\xaf\x00",
                EPUCK2_CLOCK,
            )  # only the text reply has a percentage
        elif identity[2]:
            self._request, self._reply_size = b"\xaf\xaf\x9e\x00", COUNTERS_TWICE.size + 2
        else:  # BTcom, which has no battery reading
            self._request = b"\xaf\xaf\x00"
        self.buffer.clear()

    def _take_reply(self) -> Sample | None:
        while text := TEXT_REPLY.match(self.buffer):
            if text[1]:
                self._flat = int(text[1]) <= FLAT
            del self.buffer[: text.end()]
        if len(self.buffer) < self._reply_size:
            return None
        left, right, left_again, right_again = COUNTERS_TWICE.unpack_from(self.buffer)
        if max(abs(counted(left, left_again, 16)), abs(counted(right, right_again, 16))) > AGREEMENT:
            return None  # damaged, or the start of a line of text
        if battery := self.buffer[COUNTERS_TWICE.size : self._reply_size]:
            self._flat = not any(battery)
        del self.buffer[: self._reply_size]
        return Sample(left, right, flat=self._flat)

    def _real(self, speed: int) -> float:
        return self._clock / int(self._clock / speed) if speed else 0.0
