"""The simulated radio, counted in ticks so that every backend loses and delays the same messages."""

from typing import NamedTuple

from phasefleet.control.randomness import RADIO, RELAY, Address, uniforms

LOST = -1


class Radio(NamedTuple):
    delay: int
    jitter: int  # up to this many ticks more
    loss: float
    expiry: int  # a neighbour counts for this long after its last message arrived

    @property
    def steady(self) -> bool:
        return self.jitter == 0 and self.loss == 0

    @property
    def instant(self) -> bool:
        """Whether every message arrives in the tick that it was sent."""
        return self.history == 1

    @property
    def history(self) -> int:
        """How many ticks' messages can still matter."""
        return 1 + self.delay + (0 if self.steady else self.jitter + self.expiry)


def transit(radio: Radio, address: Address, sent: int, purpose: int) -> int:
    """How many ticks a message takes, or LOST."""
    if radio.jitter == 0 and radio.loss == 0:
        return radio.delay
    fate, lateness, _, _ = uniforms(address, sent, purpose)
    return LOST if fate < radio.loss else radio.delay + int(lateness * (radio.jitter + 1))


def arrival(radio: Radio, listener: Address, sender: int, sent: int) -> int:
    """The tick at which a neighbour's message arrives, or LOST."""
    ticks = transit(radio, listener, sent, RADIO + (sender << 8))
    return LOST if ticks == LOST else sent + ticks


def to_supervisor(radio: Radio, sender: Address, sent: int) -> int:
    """A position report also waits a tick for the heartbeat that relays it."""
    ticks = transit(radio, sender, sent, RELAY)
    return LOST if ticks == LOST else ticks + 1
