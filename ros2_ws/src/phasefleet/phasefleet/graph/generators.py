"""Families of graphs. Each is its section of the fleet file, and builds itself."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from phasefleet import limits
from phasefleet.arrays import Ints
from phasefleet.errors import SettingError
from phasefleet.graph.graph import Graph
from phasefleet.graph.sampling import draws, regular_edges, stream
from phasefleet.settings import Positive, Probability, Section, Whole

Count = Annotated[Whole, Field(ge=1, le=limits.ROBOTS)]


class Family(Section):
    kind: str
    size: Count | None = Field(None, description="The number of robots, if `robots` does not give it.")

    is_random: ClassVar[bool] = False

    @property
    def own_size(self) -> int | None:
        return self.size

    def build(self, size: int, seed: int, run: int) -> Graph:
        raise NotImplementedError


class Complete(Family):
    """Everyone hears everyone."""

    kind: Literal["complete"] = "complete"

    def build(self, size: int, seed: int, run: int) -> Graph:
        return Graph(size, complete=True)


class Proximity(Complete):
    """Robots hear those within range. The graph changes as they move."""

    kind: Literal["proximity"] = "proximity"  # type: ignore[assignment]
    range: Positive = Field(description="Distance between centres, m.")


class Ring(Family):
    """Each robot hears the one before and the one after."""

    kind: Literal["ring"] = "ring"

    def build(self, size: int, seed: int, run: int) -> Graph:
        return Graph.from_edges(size, *_circulant(size, [1]))


class Path(Family):
    """A ring cut between the last robot and the first."""

    kind: Literal["path"] = "path"

    def build(self, size: int, seed: int, run: int) -> Graph:
        return Graph.from_edges(size, np.arange(size - 1), np.arange(1, size))


class Star(Family):
    """The first robot is the hub."""

    kind: Literal["star"] = "star"

    def build(self, size: int, seed: int, run: int) -> Graph:
        return Graph.from_edges(size, np.zeros(size - 1, np.int64), np.arange(1, size))


class Circulant(Family):
    """Each robot hears those a given number of places away, on both sides."""

    kind: Literal["circulant"] = "circulant"
    offsets: Annotated[tuple[Count, ...], Field(min_length=1)] = Field((1, 2), description="Places away.")

    def build(self, size: int, seed: int, run: int) -> Graph:
        if max(self.offsets) >= size:
            raise SettingError(("graph", "offsets"), f"with {size} robots, keep every offset below {size}")
        return Graph.from_edges(size, *_circulant(size, list(self.offsets)))


class Grid(Family):
    """Robots fill a rectangle row by row, and hear those beside, above and below."""

    kind: Literal["grid"] = "grid"
    rows: Count | None = Field(None, description="By default the rectangle is as square as the size allows.")
    columns: Count | None = Field(None, description="With `rows`, this gives the size.")

    @property
    def own_size(self) -> int | None:
        return self.size or (self.rows * self.columns if self.rows and self.columns else None)

    def places(self, size: int) -> Ints:
        """The robots' numbers as [row, column]."""
        squarest = max(rows for rows in range(1, math.isqrt(size) + 1) if size % rows == 0)
        rows = self.rows or (size // self.columns if self.columns else squarest)
        columns = self.columns or size // rows
        if rows * columns != size:
            key = "rows" if self.rows else "columns"
            raise SettingError(
                ("graph", key), f"{size} robots do not fill this grid; make rows × columns {size}"
            )
        return np.arange(size).reshape(rows, columns)

    def build(self, size: int, seed: int, run: int) -> Graph:
        places = self.places(size)
        return Graph.from_edges(
            size,
            np.concatenate([places[:, :-1].ravel(), places[:-1].ravel()]),
            np.concatenate([places[:, 1:].ravel(), places[1:].ravel()]),
        )


class Torus(Grid):
    """A grid whose rows and columns close into rings."""

    kind: Literal["torus"] = "torus"  # type: ignore[assignment]

    def build(self, size: int, seed: int, run: int) -> Graph:
        places = self.places(size)
        following = [np.roll(places, 1, axis).ravel() for axis in (0, 1)]
        return Graph.from_edges(size, np.tile(places.ravel(), 2), np.concatenate(following))


class Tree(Family):
    """The first robot is the root, and each level fills before the next begins."""

    kind: Literal["tree"] = "tree"
    branching: Count = Field(2, description="Children of each robot.")

    def build(self, size: int, seed: int, run: int) -> Graph:
        return Graph.from_edges(size, np.arange(size - 1) // self.branching, np.arange(1, size))


class SmallWorld(Family):
    """Watts and Strogatz: a ring lattice with some edges moved to random robots."""

    kind: Literal["small_world"] = "small_world"
    degree: Annotated[Whole, Field(ge=2, multiple_of=2)] = Field(4, description="Neighbours before rewiring.")
    rewire: Probability = Field(0.1, description="The chance that an edge is moved.")

    is_random: ClassVar[bool] = True

    def build(self, size: int, seed: int, run: int) -> Graph:
        _check_degree(self.degree, size)
        near, far = _circulant(size, range(1, self.degree // 2 + 1))
        waiting = np.flatnonzero(draws(len(near), seed, run, 0) < self.rewire)
        taken = np.zeros(0, np.int64)
        # An edge that keeps drawing existing ones, as in a nearly complete graph, stays where it was.
        for attempt in range(1, 50):
            if not len(waiting):
                break
            a, b = near[waiting], (draws(len(waiting), seed, run, attempt) * size).astype(np.int64)
            pairs, first = np.unique(np.minimum(a, b) * size + np.maximum(a, b), return_index=True)
            apart = np.abs(a - b)[first]
            free = (np.minimum(apart, size - apart) > self.degree // 2) & ~np.isin(pairs, taken)
            far[waiting[first[free]]] = b[first[free]]
            taken = np.concatenate([taken, pairs[free]])
            waiting = np.delete(waiting, first[free])
        return Graph.from_edges(size, near, far)


class Random(Family):
    """Erdős and Rényi: each pair is joined by chance."""

    kind: Literal["random"] = "random"
    probability: Probability | None = Field(None, description="The chance that a pair is joined.")
    degree: Positive | None = Field(None, description="Or the mean degree. The default is 2·ln(size).")

    is_random: ClassVar[bool] = True

    def build(self, size: int, seed: int, run: int) -> Graph:
        if self.probability is not None and self.degree is not None:
            raise SettingError(("graph", "degree"), "give either degree or probability")
        chance = self.probability
        if chance is None:
            chance = (self.degree or 2 * math.log(size)) / max(size - 1, 1)
        if chance >= 1:
            return Graph(size, complete=True)
        pairs = size * (size - 1) // 2
        expected = chance * pairs
        check_edge_count(expected)
        # The gaps between joined pairs are geometric, so the work follows the edges and not the pairs.
        count = int(expected + 10 * math.sqrt(expected) + 20) if chance else 0
        joined = np.cumsum(np.floor(np.log(draws(count, seed, run, 0)) / math.log1p(-chance)) + 1) - 1
        joined = joined[joined < pairs]
        high = np.floor((1 + np.sqrt(1 + 8 * joined)) / 2)
        return Graph.from_edges(
            size, high.astype(np.int64), (joined - high * (high - 1) / 2).astype(np.int64)
        )


class ScaleFree(Family):
    """Barabási and Albert: from a star on, each robot joins earlier ones in proportion to their degree."""

    kind: Literal["scale_free"] = "scale_free"
    degree: Annotated[Whole, Field(ge=2, multiple_of=2)] = Field(
        4, description="The mean degree of a large fleet: each robot brings half as many edges."
    )

    is_random: ClassVar[bool] = True

    def build(self, size: int, seed: int, run: int) -> Graph:
        links = self.degree // 2
        if links >= size:
            raise SettingError(("graph", "degree"), f"with {size} robots, keep the degree below {2 * size}")
        check_edge_count(links * (size - links))
        picks = stream(2 * links * size, seed, run)
        # A robot stands here once for each of its edges, so a uniform pick follows the degrees.
        ends = [end for leaf in range(1, links + 1) for end in (0, leaf)]
        for robot in range(links + 1, size):
            chosen: dict[int, None] = {}
            while len(chosen) < links:
                chosen[ends[int(next(picks) * len(ends))]] = None
            for other in chosen:
                ends += (other, robot)
        return Graph.from_edges(size, *np.array(ends).reshape(-1, 2).T)


class Regular(Family):
    """Every robot has the same number of neighbours, chosen at random."""

    kind: Literal["regular"] = "regular"
    degree: Count = Field(4, description="Neighbours of each robot.")

    is_random: ClassVar[bool] = True

    def build(self, size: int, seed: int, run: int) -> Graph:
        _check_degree(self.degree, size)
        if size * self.degree % 2:
            raise SettingError(
                ("graph", "degree"), f"with {size} robots, an odd number, the degree must be even"
            )
        check_edge_count(size * self.degree / 2)
        if 2 * self.degree < size:
            return Graph.from_edges(size, *regular_edges(size, self.degree, seed, run).T)
        # Dense graphs leave few edges to swap with, so draw the pairs that stay apart.
        joined = np.ones((size, size), bool)
        a, b = regular_edges(size, size - 1 - self.degree, seed, run).T
        joined[a, b] = joined[b, a] = False
        return Graph.from_edges(size, *np.argwhere(np.triu(joined, 1)).T)


KINDS: dict[str, type[Family]] = {
    family.model_fields["kind"].default: family
    for family in (
        Complete,
        Ring,
        Path,
        Star,
        Circulant,
        Grid,
        Torus,
        Tree,
        SmallWorld,
        Random,
        ScaleFree,
        Regular,
        Proximity,
    )
}


def check_edge_count(edges: float) -> None:
    if edges > limits.EDGES:
        raise SettingError(
            ("graph",),
            f"{edges:,.0f} edges is past the limit of {limits.EDGES:,}; use fewer robots or neighbours",
        )


def _circulant(size: int, offsets: list[int] | range) -> tuple[Ints, Ints]:
    check_edge_count(size * len(offsets))
    near = np.repeat(np.arange(size), len(offsets))
    return near, (near + np.tile(offsets, size)) % size


def _check_degree(degree: int, size: int) -> None:
    if degree >= size:
        raise SettingError(("graph", "degree"), f"with {size} robots, keep the degree below {size}")
