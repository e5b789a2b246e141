"""The Create 2's Open Interface: four modes, coarse speeds, encoders blind to direction, and no timeout."""

import math
import struct
from collections.abc import Generator

from phasefleet_firmware_sim.body import Wheel
from phasefleet_firmware_sim.faults import CONTACTS, Fault
from phasefleet_firmware_sim.firmware import Firmware, Interpreter, saturated, signed, take

OFF, PASSIVE, SAFE, FULL = range(4)
MM_PER_COUNT = 0.444565
TRACK = 235  # mm
SPEED_STEP = 28.5  # mm/s
TOP_SPEED = 500  # mm/s
SLEEP_AFTER = 300  # s idle in Passive

DATA_BYTES = {
    **dict.fromkeys((129, 138, 141, 142, 150, 165), 1),
    162: 2,
    **dict.fromkeys((139, 144, 168), 3),
    **dict.fromkeys((137, 145, 146, 163, 164), 4),
    167: 15,
}
ROAMING = (134, 135, 136, 143)  # cleaning and docking, in which the robot drives itself
MODE_AFTER = {
    **dict.fromkeys((128, 133, *ROAMING), PASSIVE),
    130: SAFE,
    131: SAFE,
    132: FULL,
    173: OFF,
}
WIDE_PACKETS = {19, 20, 22, 23, *range(25, 32), 33, *range(39, 45), *range(46, 52), *range(54, 58)}
GROUPS = {
    0: (7, 26),
    1: (7, 16),
    2: (17, 20),
    3: (21, 26),
    4: (27, 34),
    5: (35, 42),
    6: (7, 42),
    100: (7, 58),
    101: (43, 58),
    106: (46, 51),
    107: (54, 58),
}


class Create2(Firmware):
    variants = ("truncating", "rounding")  # which of the two a real robot does to a speed is not known
    senses = CONTACTS | {Fault.FLAT_BATTERY, Fault.PASSIVE_MODE, Fault.MODE_TOO_HIGH, Fault.DEAD_ENCODER}
    baud = 115200
    boot_delay = 1.0
    period = 0.015
    lag = 0.05
    banner = b"bl-start\r\nRoomba by iRobot!\r\nrelease-3.5.x\r\n"

    def set_up(self) -> None:
        self.mode = OFF
        self.requested = (0, 0)  # mm/s, left and right
        self.stream = b""
        self.streaming = False
        self.heard_at = 0.0
        self.unread = {19: 0.0, 20: 0.0}  # mm and degrees since each was last read

    def interpret(self) -> Interpreter:
        while True:
            opcode = yield
            self.heard_at = self.uptime
            if opcode == 7:
                self.wants_reboot = True
            elif self.mode != OFF or opcode == 128:
                self._run(opcode, (yield from self._take_data(opcode)))

    def tick(self) -> None:
        falling = self.feels(Fault.WHEEL_DROP) or (self.feels(Fault.CLIFF) and sum(self.requested) > 0)
        if self.feels(Fault.PASSIVE_MODE) or (self.mode == SAFE and falling):
            self.body.faults.discard(Fault.PASSIVE_MODE)
            self._enter(min(self.mode, PASSIVE))
        if self.mode == PASSIVE and self.uptime - self.heard_at > SLEEP_AFTER:
            self._enter(OFF)
        if self.streaming and self.stream:
            payload = b"".join(bytes([packet]) + self._packet(packet) for packet in self.stream)
            frame = bytes([19, len(payload) % 256]) + payload
            self.output += frame + bytes([-sum(frame) % 256])

    def counted(self, wheel: Wheel, rolled: float, duration: float) -> float:
        is_right = wheel is self.body.right
        counts = -abs(rolled) if self.requested[is_right] < 0 else abs(rolled)
        self.unread[19] += counts * MM_PER_COUNT / 2
        self.unread[20] += math.degrees((counts if is_right else -counts) * MM_PER_COUNT / TRACK)
        return counts

    def _take_data(self, opcode: int) -> Generator[None, int, bytes]:
        if opcode == 140:
            _, notes = yield from take(2)
            return (yield from take(2 * notes))
        return (yield from take((yield) if opcode in (148, 149) else DATA_BYTES.get(opcode, 0)))

    def _run(self, opcode: int, data: bytes) -> None:
        if opcode in MODE_AFTER:
            self._enter(MODE_AFTER[opcode])
            if opcode in ROAMING:
                self._drive(200, 200)
        elif opcode in (142, 149):
            self.output += b"".join(map(self._packet, data))
        elif opcode == 148:
            self.stream, self.streaming = data, True
        elif opcode == 150:
            self.streaming = bool(data[0])
        elif opcode in (137, 145, 146) and self.mode >= SAFE:
            first, second = struct.unpack(">hh", data)
            scale = TOP_SPEED / 255 if opcode == 146 else 1
            self._drive(*(wheels_on_arc(first, second) if opcode == 137 else (second * scale, first * scale)))

    def _enter(self, mode: int) -> None:
        if min(self.mode, mode) < SAFE:
            self._drive(0, 0)
        self.mode = mode
        if mode == OFF:
            self.streaming = False

    def _drive(self, left: float, right: float) -> None:
        self.requested = int(saturated(left, TOP_SPEED)), int(saturated(right, TOP_SPEED))
        steps = [
            round(speed / SPEED_STEP) if self.variant == "rounding" else int(speed / SPEED_STEP)
            for speed in self.requested
        ]
        self.run_motors(*(step * SPEED_STEP / MM_PER_COUNT for step in steps))

    def _packet(self, packet: int) -> bytes:
        if packet in GROUPS:
            first, last = GROUPS[packet]
            return b"".join(map(self._packet, range(first, last + 1)))
        if not 7 <= packet <= 58:
            return b""
        size = 2 if packet in WIDE_PACKETS else 1
        return signed(self._sensor(packet), 8 * size).to_bytes(size, "big", signed=True)

    def _sensor(self, packet: int) -> int:
        flat = self.feels(Fault.FLAT_BATTERY)
        match packet:
            case 7:
                return 0x02 * self.feels(Fault.BUMP) | 0x0C * self.feels(Fault.WHEEL_DROP)
            case 10 | 11:
                return self.feels(Fault.CLIFF)
            case 19 | 20:
                whole, self.unread[packet] = int(saturated(self.unread[packet], 32767)), 0.0
                return whole
            case 22:
                return 11800 if flat else 15200
            case 25:
                return 20 if flat else 2000
            case 35:
                return self.mode + self.feels(Fault.MODE_TOO_HIGH)
            case 38:
                return len(self.stream)
            case 41 | 42:
                return self.requested[packet == 41]
            case 43 | 44:
                return self.counters(16)[packet == 44]
        return {23: -250, 24: 25, 26: 2600}.get(packet, 0)  # mA, °C, mAh


def wheels_on_arc(speed: int, radius: int) -> tuple[float, float]:
    if radius in (0, 32767, -32768):
        return speed, speed
    if abs(radius) == 1:
        return -speed * radius, speed * radius
    return speed * (1 - TRACK / 2 / radius), speed * (1 + TRACK / 2 / radius)
