import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phasefleet.errors import SettingError
from phasefleet.graph.generators import KINDS
from phasefleet.graph.graph import Graph
from phasefleet.graph.sampling import draws

RANDOM_KINDS = [kind for kind, family in KINDS.items() if family.is_random]


def built(kind, size, run=0, **options):
    return nx.from_scipy_sparse_array(KINDS[kind](**options).build(size, 7, run).matrix())


@pytest.mark.parametrize(
    ("kind", "options", "truth"),
    [
        ("complete", {}, nx.complete_graph(5)),
        ("ring", {}, nx.cycle_graph(7)),
        ("ring", {}, nx.path_graph(2)),
        ("path", {}, nx.path_graph(5)),
        ("star", {}, nx.star_graph(5)),
        ("circulant", {"offsets": (1, 2, 5)}, nx.circulant_graph(12, [1, 2, 5])),
        ("grid", {}, nx.grid_2d_graph(3, 4)),
        ("torus", {"columns": 5}, nx.grid_2d_graph(3, 5, periodic=True)),
        ("torus", {}, nx.grid_2d_graph(2, 3, periodic=True)),
        ("tree", {"branching": 3}, nx.full_rary_tree(3, 11)),
        ("small_world", {"rewire": 0}, nx.circulant_graph(9, [1, 2])),
        ("random", {"probability": 0}, nx.empty_graph(4)),
    ],
)
def test_a_fixed_family_is_the_one_networkx_builds(kind, options, truth):
    truth = nx.convert_node_labels_to_integers(truth, ordering="sorted")
    assert nx.utils.edges_equal(built(kind, len(truth), **options).edges, truth.edges)


@pytest.mark.parametrize("kind", RANDOM_KINDS)
def test_a_random_graph_depends_on_its_run_alone(kind):
    first, other, again = (set(built(kind, 30, run).edges) for run in (3, 4, 3))
    assert first == again != other


def test_a_few_draws_are_the_first_of_many():
    assert np.array_equal(draws(9, 2**40, 77, 3), draws(5000, 2**40, 77, 3)[:9])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(2, 24), st.integers(1, 23), st.integers(0, 1000))
def test_a_regular_graph_is_regular_or_impossible(size, degree, run):
    if degree >= size or size * degree % 2:
        with pytest.raises(SettingError, match="degree"):
            built("regular", size, run, degree=degree)
    else:
        assert {count for _, count in built("regular", size, run, degree=degree).degree} == {degree}


def test_a_large_regular_graph_has_the_expected_number_of_triangles():
    triangles = [sum(nx.triangles(built("regular", 200, run)).values()) / 3 for run in range(60)]
    assert np.mean(triangles) == pytest.approx((4 - 1) ** 3 / 6, abs=0.9)


def test_scale_free_degrees_follow_the_exact_law():
    graph = KINDS["scale_free"]().build(20_000, 1, 0)
    assert graph.edge_count == 2 * (20_000 - 2)
    for degree in (2, 3, 6):
        assert (graph.degree == degree).mean() == pytest.approx(
            12 / (degree * (degree + 1) * (degree + 2)), rel=0.1
        )


def test_every_pair_of_a_random_graph_is_equally_likely():
    family = KINDS["random"](probability=0.3)
    share = np.mean([family.build(6, 1, run).matrix().toarray() for run in range(1500)], axis=0)
    assert share[~np.eye(6, dtype=bool)] == pytest.approx(0.3, abs=0.04)


def test_a_small_world_keeps_its_edges_and_moves_the_stated_share():
    graph, lattice = built("small_world", 2000, rewire=0.2), nx.circulant_graph(2000, [1, 2])
    assert graph.number_of_edges() == 4000
    assert sum(not lattice.has_edge(*edge) for edge in graph.edges) == pytest.approx(800, abs=90)


@pytest.mark.parametrize("kind", ["small_world", "random", "scale_free", "regular"])
def test_too_many_edges_are_refused_before_any_is_drawn(kind):
    with pytest.raises(SettingError, match="past the limit"):
        KINDS[kind](degree=1000).build(5_000_000, 0, 0)


def test_a_subgraph_is_renumbered_in_the_order_given():
    chain = Graph.from_edges(3, np.array([0, 1]), np.array([1, 2]), np.array([2.0, 3.0]), directed=True)
    assert [chain.among(np.array([2, 0, 1])).neighbours(node) for node in range(3)] == [{2: 3}, {}, {1: 2}]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.integers(3, 9), st.integers(0, 10**6), st.booleans())
def test_the_ring_of_a_graph_with_one_cycle_is_that_cycle(size, seed, directed):
    drawn = nx.gnm_random_graph(size, size, seed, directed)
    graph, joined = Graph.from_edges(size, *np.array(drawn.edges).T, directed=directed), nx.Graph(drawn)
    cycles = nx.cycle_basis(joined)
    if graph.ring_order is None:
        assert len(cycles) != 1 or not nx.is_connected(joined)
    else:
        order = graph.ring_order.tolist()
        assert [sorted(cycle) for cycle in cycles] == [sorted(order)]
        assert nx.is_path(joined, [*order, order[0]])
