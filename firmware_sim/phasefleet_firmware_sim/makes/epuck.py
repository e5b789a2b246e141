"""The e-puck's sercom interpreter: text and binary on one line, stepper motors, and no timeout."""

import math
import re
import struct

from phasefleet_firmware_sim.body import Wheel
from phasefleet_firmware_sim.faults import Fault
from phasefleet_firmware_sim.firmware import Firmware, Interpreter, saturated, signed, take, take_line

TWO_NUMBERS = re.compile(rb",\s*([-+]?\d+)(?:,\s*([-+]?\d+))?")
VERSIONS = {
    "epuck2": b"v,Version 2.0 January 2018 GCtronic\r\nHW version: FFFF",
    "epuck1": b"v,Version 1.2.2 August 2008 GCtronic\r\nHW version: FFFF",
    "btcom": b"v,Version 1.1.3 September 2006",
}
ARGUMENT_BYTES = {0xBC: 4, 0xB0: 4, 0xF7: 19}
MISSING_OPCODES = {"epuck2": (), "epuck1": (0xF7, 0xF8), "btcom": (0xF7, 0xF8, 0xB0, 0x99, 0x9E)}


class Epuck(Firmware):
    variants = tuple(VERSIONS)
    senses = frozenset({Fault.FLAT_BATTERY})
    baud = 115200
    minds_baud = False  # Bluetooth and USB have no line speed
    boot_delay = 0.5
    period = 0.02
    lag = 0.0
    banner = (
        b'\x0c\x07WELCOME to the SerCom protocol on e-Puck\r\nthe EPFL education robot type "H" for help\r\n'
    )

    def set_up(self) -> None:
        self.second_model = self.variant == "epuck2"
        self.speeds = [0, 0]  # as requested; a stop does not clear them
        self.positions = [0, 0]  # as last set

    def interpret(self) -> Interpreter:
        while True:
            first = yield
            if first >= 0x80:
                yield from self._binary(first)
            elif first:  # even a line ending starts a text command
                rest = yield from take_line(b"\r\n", longest=64)
                if reply := self._text(chr(first), rest):
                    self.output += reply + b"\r\n"

    def tick(self) -> None:
        """Nothing watches the host."""

    def counted(self, wheel: Wheel, rolled: float, duration: float) -> float:
        return wheel.target * duration  # steps sent, whether or not the wheel turned

    def _binary(self, opcode: int) -> Interpreter:
        replies = b""
        while opcode:
            if opcode not in MISSING_OPCODES[self.variant]:
                arguments = yield from take(ARGUMENT_BYTES.get(opcode, 0))
                replies = (replies + self._run_binary(opcode, arguments))[:1024]
            opcode = yield
        self.output += replies

    def _run_binary(self, opcode: int, arguments: bytes) -> bytes:
        match opcode:
            case 0xBC:
                self.speeds = list(struct.unpack("<hh", arguments))
                self._step_at(*self.speeds)
            case 0xB0:
                self.body.left.count, self.body.right.count = struct.unpack("<HH", arguments)
            case 0xAF:
                return struct.pack("<hh", *self.counters(16))
            case 0xBB:
                return struct.pack("<hh", *(signed(speed, 16) for speed in self.speeds))
            case 0x9E:
                return struct.pack("<H", self._battery())
            case 0xF8:
                return struct.pack("<79xhh20x", *self.counters(16))
        return bytes({0xB2: 16, 0x99: 6}.get(opcode, 0))

    def _text(self, letter: str, rest: bytes) -> bytes:
        match letter if letter in "bg" else letter.upper():
            case "D":
                self._step_at(*overwrite(self.speeds, rest))
                return b"d"
            case "P":
                self.body.left.count, self.body.right.count = overwrite(self.positions, rest)
                return b"p"
            case "S":
                self._step_at(0, 0)
                return b"s"
            case "E":
                return b"e,%d,%d" % tuple(self.speeds)
            case "Q":
                return b"q,%d,%d" % self.counters(32 if self.second_model else 16)
            case "R":
                self.wants_reboot = not self.second_model
                return b"" if self.second_model else b"r"
            case "V":
                return VERSIONS[self.variant]
            case "N":
                return b"n" + b",0" * 8
            case "g":
                return b"g,0,0,0"
            case "b" if self.second_model:
                return b"b,%d (%d%%)" % (self._battery(), 80 * bool(self._battery()))
            case "b":
                return b"b,%d" % self._battery()
        return b"z,Command not found"

    def _battery(self) -> int:
        return 0 if self.feels(Fault.FLAT_BATTERY) else 3300 if self.second_model else 1

    def _step_at(self, *speeds: int) -> None:
        top, timer = (1100, 50000) if self.second_model else (1000, 10000)
        self.run_motors(
            *(math.copysign(timer / (timer // abs(saturated(s, top))), s) if s else 0.0 for s in speeds)
        )


def overwrite(values: list[int], text: bytes) -> list[int]:
    """Store the numbers that can be read. The others keep their old values."""
    if numbers := TWO_NUMBERS.match(text):
        for index, number in enumerate(numbers.groups()):
            if number:
                values[index] = signed(int(number), 32)
    return values
