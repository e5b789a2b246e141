"""The neighbour table: what has been heard from whom, and what it adds up to at a tick."""

import math
from collections import deque
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from phasefleet.control.elementary import phasor
from phasefleet.control.radio import LOST, Radio, arrival
from phasefleet.control.randomness import Address


class Message(NamedTuple):
    sent: int
    received: int  # over the real network, before the simulated radio has its say
    stage: int
    position: complex
    say: Sequence[complex]


class Heard(NamedTuple):
    sums: list[complex]
    weight: float
    neighbours: int
    oldest: int  # the tick of the oldest message in the sums


class Neighbours:
    """Robots in one process share a table, so that each message is read and advanced once."""

    def __init__(self, radio: Radio, turn_per_tick: float, hearing_range: float = math.inf) -> None:
        self._radio, self._turn_per_tick, self._range = radio, turn_per_tick, hearing_range
        self._history: dict[int, deque[Message]] = {}
        self._tick = self._stage = -1
        self._harmonics: Sequence[int] = ()
        self._current: dict[int, Message] = {}

    def __contains__(self, sender: int) -> bool:
        """Whether the sender has ever been heard, even if only while held."""
        return sender in self._history

    def newest(self, sender: int) -> int:
        history = self._history.get(sender)
        return history[0].sent if history else -1

    def receive(self, sender: int, message: Message) -> None:
        if sender not in self._history or message.sent < self.newest(sender) - 1:
            self.silence(sender)
        if message.sent > self.newest(sender):
            self._history[sender].appendleft(message)

    def silence(self, sender: int) -> None:
        """A held robot stops counting at once, so that its frozen heading drags nobody."""
        self._history[sender] = deque(maxlen=self._radio.history + 2)

    def begin(self, tick: int, stage: int, harmonics: Sequence[int]) -> None:
        self._tick, self._stage, self._harmonics = tick, stage, harmonics
        if self._radio.steady:
            self._current = self._advanced(Address(0, 0, 0), self._history)

    def heard(self, listener: Address, weights: dict[int, float], position: complex) -> Heard:
        """`weights` names the listener's neighbours."""
        current = self._current if self._radio.steady else self._advanced(listener, weights)
        live = [sender for sender in weights if sender in current]
        if self._range < math.inf:
            live = [sender for sender in live if abs(current[sender].position - position) <= self._range]
        if not live:
            return Heard([0j] * len(self._harmonics), 0.0, 0, self._tick)
        shares = [weights[sender] for sender in live]
        sent, _, _, _, said = zip(*[current[sender] for sender in live], strict=True)
        sums = [sum(map(mul, shares, channel)) for channel in zip(*said, strict=True)]
        return Heard(sums, sum(shares), len(live), min(sent))

    def _advanced(
        self, listener: Address, senders: dict[int, float] | dict[int, deque[Message]]
    ) -> dict[int, Message]:
        """Each sender's newest message that has arrived and not expired, turned on by m·omega0·age."""
        current, radio, tick = {}, self._radio, self._tick
        # A neighbour whose clock is a little ahead is already on the next tick.
        due = tick + radio.instant
        for sender in senders:
            for message in self._history.get(sender, ()):
                arrived = arrival(radio, listener, sender, message.sent)
                if arrived != LOST and arrived <= due and message.stage == self._stage:
                    if tick - max(arrived, message.received) <= radio.expiry:
                        current[sender] = self._turned(message) if message.sent != tick else message
                    break
        return current

    def _turned(self, message: Message) -> Message:
        angle = self._turn_per_tick * (self._tick - message.sent)
        say = [said * phasor(m * angle) for said, m in zip(message.say, self._harmonics, strict=True)]
        return Message(message.sent, message.received, message.stage, message.position, say)
