"""What a researcher would use instead: the same noisy Kuramoto model, each tool at its best.

Each function prepares a workload and returns a function that runs it. They keep only the final headings, take one
sine and cosine per robot and tick, and use the mean field on a complete graph.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from phasefleet.fleet.starts import starts


class Model(NamedTuple):
    heading: np.ndarray  # [robot, run]
    drift: np.ndarray  # per tick
    pull: np.ndarray  # per tick and neighbour
    kick: float
    ticks: int
    graph: object


def model_of(fleet, runs):
    start, gain = starts(fleet, np.arange(runs)), fleet.settings.policy[0].gain
    pull = (gain * fleet.period / fleet.graph.degree)[:, None]
    kick = fleet.settings.noise * math.sqrt(fleet.period)
    return Model(
        start.heading.T.copy(), start.omega.T.copy() * fleet.period, pull, kick, fleet.ticks, fleet.graph
    )


@numba.njit(cache=True)
def _loops(headings, drifts, pull, kick, ticks, starts, sources, generator):
    sines, cosines = np.empty(len(pull)), np.empty(len(pull))
    for run in range(len(headings)):
        heading, drift = headings[run], drifts[run]
        for _ in range(ticks):
            up = across = 0.0
            for robot in range(len(pull)):
                sines[robot], cosines[robot] = math.sin(heading[robot]), math.cos(heading[robot])
                up += sines[robot]
                across += cosines[robot]
            for robot in range(len(pull)):
                if len(starts):
                    up = across = 0.0
                    for link in range(starts[robot], starts[robot + 1]):
                        up += sines[sources[link]]
                        across += cosines[sources[link]]
                torque = up * cosines[robot] - across * sines[robot]
                heading[robot] += drift[robot] + pull[robot] * torque + kick * generator.standard_normal()
    return headings.T


def plain_numba(model):
    rest = (
        model.drift.T.copy(),
        model.pull.ravel(),
        model.kick,
        model.ticks,
        model.graph.starts,
        model.graph.sources,
    )
    return lambda: _loops(model.heading.T.copy(), *rest, np.random.default_rng(1))


def numpy_arrays(model):
    matrix = None if model.graph.complete else model.graph.matrix()
    matrix = matrix.toarray() if matrix is not None and model.graph.size < 100 else matrix
    at_once = max(1, 20_000 // model.heading.size)

    def run():
        heading, generator = model.heading.copy(), np.random.Generator(np.random.SFC64(1))
        for first in range(0, model.ticks, at_once):
            shoves = generator.standard_normal((min(at_once, model.ticks - first), *heading.shape))
            for shove in shoves * model.kick + model.drift:
                sine, cosine = np.sin(heading), np.cos(heading)
                up, across = (
                    (sine.sum(), cosine.sum()) if matrix is None else (matrix @ sine, matrix @ cosine)
                )
                heading += model.pull * (up * cosine - across * sine) + shove
        return heading

    return run


def tuned_jax(model):
    """Noise drawn in blocks, a padded neighbour table, rolls on a ring, and the phasor carried between ticks."""
    import jax

    jax.config.update("jax_enable_x64", True)
    jnp, graph = jax.numpy, model.graph
    is_ring = not graph.complete and graph.is_ring and graph.arc_count == 2 * graph.size
    table = np.full((int(graph.degree.max()) * (not graph.complete), graph.size), graph.size, np.int32)
    if not graph.complete:
        table[np.arange(graph.arc_count) - graph.starts[graph.listeners], graph.listeners] = graph.sources
    shape = model.heading.shape if model.heading.shape[1] > 1 else (graph.size,)
    drift, pull = model.drift.reshape(shape), model.pull.reshape(-1, *[1] * (len(shape) - 1))
    at_once = 100 if model.heading.size < 1000 and model.ticks % 100 == 0 else 1

    @jax.jit
    def simulate(heading, drift, pull, table, key):
        def heard(values):
            if graph.complete:
                return values.sum()
            if is_ring:
                return jnp.roll(values, 1, 0) + jnp.roll(values, -1, 0)
            padded = jnp.append(values, 0.0)
            return sum(padded.at[column].get(mode="promise_in_bounds") for column in table)

        def tick(carried, noise):
            heading, sine, cosine = carried
            heading += drift + pull * (heard(sine) * cosine - heard(cosine) * sine) + model.kick * noise
            return (heading, jnp.sin(heading), jnp.cos(heading)), None

        def block(carried, key):
            if at_once == 1:
                return tick(carried, jax.random.normal(key, shape))
            return jax.lax.scan(tick, carried, jax.random.normal(key, (at_once, *shape)))[0], None

        first = (heading, jnp.sin(heading), jnp.cos(heading))
        return jax.lax.scan(block, first, jax.random.split(key, model.ticks // at_once))[0][0]

    arguments = jax.device_put((model.heading.reshape(shape), drift, pull, table, jax.random.key(1)))
    return lambda: np.asarray(simulate(*arguments)).reshape(model.heading.shape)


def kuramoto_package(model, period, gain):
    """It has no noise and stores a dense matrix, so it takes only small fleets, one run at a time."""
    from kuramoto import Kuramoto

    matrix = model.graph.matrix().toarray()

    def run():
        ends = []
        for heading, drift in zip(model.heading.T, model.drift.T, strict=True):
            solver = Kuramoto(coupling=gain, dt=period, T=model.ticks * period, natfreqs=drift / period)
            ends.append(solver.run(adj_mat=matrix, angles_vec=heading)[:, -1])
        return np.array(ends).T

    return run


@numba.njit(cache=True)
def _revisions(actions, count, beta, starts, sources, revisions):
    cosines = np.cos(2 * np.pi * np.arange(count) / count)
    for _ in range(revisions):
        robot = np.random.randint(len(actions))  # noqa: NPY002
        held = actions[robot]
        tried = (held + (1 if np.random.random() < 0.5 else -1)) % count  # noqa: NPY002
        gained = 0.0
        for link in range(starts[robot], starts[robot + 1]):
            gained += cosines[tried - actions[sources[link]]] - cosines[held - actions[sources[link]]]
        if np.random.random() * (1 + math.exp(-beta * gained)) < 1:  # noqa: NPY002
            actions[robot] = tried


def plain_numba_rsap(fleet):
    """One revision a tick, from a table of cosines."""
    policy, graph = fleet.settings.policy[0], fleet.graph
    actions = np.random.default_rng(1).integers(policy.actions, size=fleet.size)
    beta = policy.betas(graph)[0] / fleet.size
    return lambda: _revisions(actions.copy(), policy.actions, beta, graph.starts, graph.sources, fleet.ticks)
