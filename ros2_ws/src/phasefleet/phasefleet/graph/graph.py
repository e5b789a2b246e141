"""The interaction graph, stored by listener."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from phasefleet.arrays import Floats, Ints, Numbers


@dataclass(frozen=True, eq=False)
class Graph:
    """Robot i hears `sources[starts[i]:starts[i + 1]]`. A complete graph stores no edges."""

    size: int
    complete: bool = False
    directed: bool = False
    starts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    sources: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    weights: Floats | None = None

    @classmethod
    def from_edges(
        cls, size: int, speakers: Ints, listeners: Ints, weights: Floats | None = None, directed: bool = False
    ) -> "Graph":
        """Loops are dropped. Repeats merge: their weights add, but an undirected edge listed from both
        ends counts once, with the weight of larger size."""
        keep = speakers != listeners
        speakers, listeners = speakers[keep].astype(np.int64), listeners[keep].astype(np.int64)
        arcs = listeners << 32 | speakers
        if weights is None:
            arcs = np.sort(arcs if directed else np.concatenate([arcs, _reversed(arcs)]))
            arcs = arcs[np.diff(arcs, prepend=-1) != 0]
        else:
            arcs, weights = _merged(arcs, weights[keep], np.add)
            if not directed:
                both = np.concatenate([arcs, _reversed(arcs)]), np.tile(weights, 2)
                arcs, high = _merged(*both, np.maximum)
                low = _merged(*both, np.minimum)[1] if (weights < 0).any() else high
                weights = np.where(-low > high, low, high)
            arcs, weights = arcs[weights != 0], weights[weights != 0]
        starts = np.searchsorted(arcs, np.arange(size + 1) << 32)
        weighted = weights is not None and (weights != 1).any()
        return cls(size, False, directed, starts, arcs.astype(np.int32), weights if weighted else None)

    @property
    def arc_count(self) -> int:
        return self.size * (self.size - 1) if self.complete else len(self.sources)

    @property
    def edge_count(self) -> int:
        return self.arc_count if self.directed else self.arc_count // 2

    @cached_property
    def listeners(self) -> Ints:
        """The listener of each entry of `sources`."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.starts))

    @property
    def arc_weights(self) -> Floats:
        return np.ones(len(self.sources)) if self.weights is None else self.weights

    @cached_property
    def degree(self) -> Floats:
        """Weighted in-degrees."""
        if self.complete:
            return np.full(self.size, self.size - 1.0)
        if self.weights is None:
            return np.diff(self.starts).astype(np.float64)
        return np.bincount(self.listeners, self.weights, self.size).astype(np.float64)

    @cached_property
    def symmetric(self) -> bool:
        if not self.directed:
            return True
        mirror = Graph.from_edges(self.size, self.listeners, self.sources, self.weights, directed=True)
        return all(
            np.array_equal(getattr(self, part), getattr(mirror, part))
            for part in ("starts", "sources", "arc_weights")
        )

    def neighbours(self, listener: int) -> dict[int, float]:
        """Whom one robot hears, with the weights."""
        if self.complete:
            return {speaker: 1.0 for speaker in range(self.size) if speaker != listener}
        row = slice(self.starts[listener], self.starts[listener + 1])
        speakers = self.sources[row].tolist()
        if self.weights is None:
            return dict.fromkeys(speakers, 1.0)
        return dict(zip(speakers, self.weights[row].tolist(), strict=True))

    def heard(self, said: Numbers) -> Numbers:
        """The weighted sum over each robot's neighbours, along the last axis."""
        if self.complete:
            return said.sum(axis=-1, keepdims=True) - said
        return (self.matrix() @ said.T).T

    def matrix(self) -> Numbers:
        """The sparse matrix whose entry [listener, speaker] is the weight."""
        from scipy.sparse import csr_array

        explicit = self.explicit()
        return csr_array(
            (explicit.arc_weights, explicit.sources, explicit.starts.astype(np.int32)),
            shape=(self.size, self.size),
        )

    def explicit(self) -> "Graph":
        """The same graph with its edges stored, for work that is per edge by nature."""
        return Graph.from_edges(self.size, *np.triu_indices(self.size, 1)) if self.complete else self

    def among(self, kept: Ints) -> "Graph":
        """The graph between the robots `kept`, renumbered in that order."""
        if np.array_equal(kept, np.arange(self.size)):
            return self
        if self.complete:
            return Graph(len(kept), complete=True)
        number = np.full(self.size, -1)
        number[kept] = np.arange(len(kept))
        speakers, listeners = number[self.sources], number[self.listeners]
        both = (speakers >= 0) & (listeners >= 0)
        weights = None if self.weights is None else self.weights[both]
        return Graph.from_edges(len(kept), speakers[both], listeners[both], weights, self.directed)

    @cached_property
    def is_ring(self) -> bool:
        """Whether every robot hears the one before or after it, so that headings have a winding number."""
        if self.complete or self.size < 3:
            return False
        step = (self.sources - self.listeners) % self.size
        return bool(self.size in ((step == 1).sum(), (step == self.size - 1).sum()))

    @cached_property
    def ring_order(self) -> Ints | None:
        """The robots in order round the ring: all by number, or else those on the graph's only cycle."""
        if self.is_ring:
            return np.arange(self.size)
        if self.complete or self.arc_count != (2 if self.symmetric else 1) * self.size:
            return None
        joined: dict[int, set[int]] = {robot: set() for robot in range(self.size)}
        for a, b in zip(self.sources.tolist(), self.listeners.tolist(), strict=True):
            joined[a].add(b)
            joined[b].add(a)
        leaves = [robot for robot, others in joined.items() if len(others) == 1]
        for leaf in leaves:
            for other in joined.pop(leaf):
                joined[other].remove(leaf)
                leaves += [other] * (len(joined[other]) == 1)
        if {len(others) for others in joined.values()} != {2}:
            return None
        order = [min(joined), min(joined[min(joined)])]
        while order[-1] != order[0]:
            order += joined[order[-1]] - {order[-2]}
        return np.array(order[:-1]) if len(order) == len(joined) + 1 else None


def _reversed(arcs: Ints) -> Ints:
    return arcs << 32 | arcs >> 32


def _merged(arcs: Ints, weights: Floats, merge: np.ufunc) -> tuple[Ints, Floats]:
    order = np.argsort(arcs, kind="stable")
    arcs, weights = arcs[order], weights[order]
    firsts = np.flatnonzero(np.diff(arcs, prepend=-1))
    return arcs[firsts], merge.reduceat(weights, firsts) if len(arcs) else weights
