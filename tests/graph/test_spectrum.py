import math

import networkx as nx
import numpy as np
import pytest

from phasefleet.graph.files import from_python
from phasefleet.graph.generators import KINDS
from phasefleet.graph.spectrum import lambda2, leading_groups, stiffness, stiffness_bound


@pytest.mark.parametrize("size", [16, 900, 22_500])
def test_lambda2_matches_the_closed_forms(size):
    side = math.isqrt(size)
    truths = {
        "ring": 4 * math.sin(math.pi / size) ** 2,
        "path": 4 * math.sin(math.pi / 2 / size) ** 2,
        "torus": 4 * math.sin(math.pi / side) ** 2,
        "star": 1,
        "complete": size,
    }
    for kind, truth in truths.items():
        assert lambda2(KINDS[kind]().build(size, 0, 0)) == pytest.approx(truth, rel=1e-7)


def test_lambda2_of_a_large_hypercube_is_two():
    assert lambda2(from_python(nx.hypercube_graph(11)).graph) == pytest.approx(2, rel=1e-8)


@pytest.mark.parametrize("kind", ["scale_free", "regular", "small_world"])
def test_lambda2_of_a_tangled_graph_matches_the_dense_spectrum(kind):
    graph = KINDS[kind](degree=8).build(800, 1, 0)
    truth = nx.laplacian_spectrum(nx.from_scipy_sparse_array(graph.matrix()))[1]
    assert lambda2(graph) == pytest.approx(truth, rel=1e-7)


@pytest.mark.parametrize("half", [3, 400])
def test_a_graph_in_two_parts_has_no_connectivity(half):
    graph = from_python(nx.disjoint_union(nx.cycle_graph(half), nx.cycle_graph(half))).graph
    assert (lambda2(graph), leading_groups(graph)) == (0, 2)


def test_leaders_are_those_who_hear_nobody():
    assert leading_groups(from_python(nx.DiGraph([(0, 1), (0, 2)])).graph) == 1
    assert leading_groups(from_python(nx.DiGraph([(1, 0), (2, 0)])).graph) == 2


@pytest.mark.parametrize("directed", [False, True])
def test_stiffness_is_where_the_sampled_law_turns_unstable(directed):
    graph = from_python(nx.gnp_random_graph(8, 0.5, seed=2, directed=directed)).graph
    coupling = np.linspace(0.5, 2, 8)
    law = coupling[:, None] * (np.diag(graph.degree) - graph.matrix().toarray())
    limit = 2 / stiffness(graph, coupling)
    growth = [np.abs(np.linalg.eigvals(np.eye(8) - share * limit * law)).max() for share in (0.99, 1.01)]
    assert growth[0] < 1 + 1e-9 < growth[1]
    assert stiffness(graph, coupling) <= stiffness_bound(graph, coupling)


def test_stiffness_of_a_large_even_ring_is_four():
    assert stiffness(KINDS["ring"]().build(2000, 0, 0), np.ones(2000)) == pytest.approx(4, rel=2e-3)
