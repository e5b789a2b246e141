"""Connectivity and Laplacian eigenvalues."""

import numpy as np

from phasefleet.arrays import Floats
from phasefleet.graph.graph import Graph

DENSE_SIZE = 1500
LARGEST_FACTORED = 20_000


def undirected(graph: Graph) -> Graph:
    """The same edges without direction or weight."""
    return graph if graph.complete else Graph.from_edges(graph.size, graph.sources, graph.listeners)


def leading_groups(graph: Graph) -> int:
    """How many groups hear nobody outside themselves. Only with one can the whole fleet agree."""
    if graph.complete:
        return 1
    from scipy.sparse.csgraph import connected_components

    count, group = connected_components(graph.matrix(), connection="strong")
    listening = group[graph.listeners]
    return int(count - len(np.unique(listening[listening != group[graph.sources]])))


def lambda2(graph: Graph) -> float | None:
    """The algebraic connectivity of the undirected, unweighted graph; None when it is too large to factor."""
    if graph.size < 2:
        return 0.0
    if graph.complete:
        return float(graph.size)
    graph = undirected(graph)
    if leading_groups(graph) > 1:
        return 0.0
    if graph.size > LARGEST_FACTORED:
        return None
    from scipy.sparse.csgraph import laplacian
    from scipy.sparse.linalg import eigsh

    matrix = laplacian(graph.matrix())
    if graph.size <= DENSE_SIZE:
        return float(np.linalg.eigvalsh(matrix.toarray())[1])
    return float(eigsh(matrix.tocsc(), k=2, sigma=-1e-9, return_eigenvectors=False).max())


def stiffness(graph: Graph, coupling: Floats) -> float:
    """The λ for which θ ← θ − T·diag(coupling)·L·θ is stable exactly when λT < 2.

    On an undirected graph that is the largest eigenvalue; on a directed one, the largest |λ|² / Re λ.
    A large directed graph gets `stiffness_bound` instead.
    """
    if graph.complete and np.ptp(coupling) == 0:
        return float(coupling[0] * graph.size) if graph.size > 1 else 0.0
    root = np.sqrt(coupling)
    if graph.size <= DENSE_SIZE:
        matrix = root[:, None] * (np.diag(graph.degree) - graph.matrix().toarray()) * root
        if graph.symmetric:
            return float(np.linalg.eigvalsh(matrix)[-1])
        values = np.linalg.eigvals(matrix)
        values = values[values.real > 1e-9 * np.abs(values).max()]
        return float((np.abs(values) ** 2 / values.real).max(initial=0))
    if not graph.symmetric:
        return stiffness_bound(graph, coupling)
    from scipy.sparse.linalg import LinearOperator, eigsh

    def apply(vector: Floats) -> Floats:
        return np.asarray(root * (graph.degree * root * vector - graph.heard(root * vector)))

    operator = LinearOperator((graph.size, graph.size), apply, dtype=float)
    start = np.cos(np.arange(graph.size) ** 2.0)
    return float(eigsh(operator, k=1, which="LA", tol=1e-3, v0=start, return_eigenvectors=False)[0])


def stiffness_bound(graph: Graph, coupling: Floats) -> float:
    """Gershgorin's upper bound on `stiffness`, which costs nothing. It also holds under any delay."""
    return float(2 * (coupling * graph.degree).max())
