"""Random numbers for the graph generators, the same on every machine and with every NumPy."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from phasefleet.arrays import Floats, Ints
from phasefleet.control.randomness import GRAPH, Address, uniforms

FEW_DRAWS = 512
RUNS_AT_ONCE = 64


def draws(count: int, seed: int, run: int, attempt: int) -> Floats:
    """The first `count` uniform numbers of one attempt at one run's graph."""
    if count > FEW_DRAWS:
        return _table(count, seed, run, 1, attempt).ravel()
    # A sweep asks for run after run, and NumPy takes as long for one short row as for many.
    batch, row = divmod(run, RUNS_AT_ONCE)
    table = _kept_table(1 << count.bit_length(), seed, batch * RUNS_AT_ONCE, RUNS_AT_ONCE, attempt)
    return np.array(table[row, :count])


def _table(count: int, seed: int, first_run: int, runs: int, attempt: int) -> Floats:
    run, block = np.meshgrid(first_run + np.arange(runs), np.arange(-(-count // 4)), indexing="ij")
    four = uniforms(Address(seed, run, block), np.full_like(block, attempt), GRAPH)
    return np.stack(four, axis=-1).reshape(runs, -1)[:, :count]


_kept_table = lru_cache(maxsize=64)(_table)


def stream(expected: int, seed: int, run: int) -> Iterator[float]:
    """As many draws as it takes, from attempt 1 on."""
    for attempt in itertools.count(1):
        yield from draws(min(expected + 64, 1 << 18), seed, run, attempt).tolist()


def regular_edges(size: int, degree: int, seed: int, run: int) -> Ints:
    """Pairs the edge ends at random, then swaps ends with other edges until no loop or repeat is left."""
    edges = np.argsort(draws(size * degree, seed, run, 0), kind="stable").reshape(-1, 2) // max(degree, 1)
    edges.sort(axis=1)
    pairs = edges[:, 0] * size + edges[:, 1]
    uses = Counter(pairs.tolist())
    suspects = (edges[:, 0] == edges[:, 1]) | np.isin(
        pairs, [pair for pair, count in uses.items() if count > 1]
    )
    waiting, picks = np.flatnonzero(suspects).tolist(), stream(4 * degree**2, seed, run)
    while waiting:
        mine = waiting[-1]
        a, b = edges[mine].tolist()
        if a != b and uses[a * size + b] == 1:
            waiting.pop()
            continue
        other, side = divmod(int(next(picks) * 2 * len(edges)), 2)
        c, d = edges[other].tolist()[:: 1 if side else -1]
        first, second = sorted((a, c)), sorted((b, d))
        if other == mine or a == c or uses[first[0] * size + first[1]]:
            continue
        # The fault may move to the other edge, which frees the cases that no single swap can mend.
        uses.subtract((a * size + b, min(c, d) * size + max(c, d)))
        uses.update((first[0] * size + first[1], second[0] * size + second[1]))
        edges[mine], edges[other] = first, second
        waiting.append(other)
    return edges
