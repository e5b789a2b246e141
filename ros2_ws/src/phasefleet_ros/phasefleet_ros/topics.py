"""The names of topics and frames."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topics:
    namespace: str = ""

    def under(self, *parts: str) -> str:
        """An absolute name. A part that is absolute itself starts afresh."""
        if parts and parts[-1].startswith("/"):
            return parts[-1]
        return "/" + "/".join(filter(None, (self.namespace.strip("/"), *parts)))

    def fleet(self, name: str = "") -> str:
        return self.under("fleet", name)

    def frame(self, robot: str, name: str) -> str:
        """tf frames carry the namespace once, with no leading slash."""
        return self.under(robot, name)[1:]


SHARED_FRAME = "map"

# How much of these two topics a late or busy listener can still get.
EVENTS_KEPT, FRAMES_KEPT = 200, 1000
