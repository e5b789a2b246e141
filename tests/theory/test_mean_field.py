import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import diags_array, hstack
from scipy.sparse.linalg import spsolve
from scipy.special import iv, mathieu_a

from phasefleet.errors import InputError
from phasefleet.theory import galerkin, incoherence, kuramoto, nash
from phasefleet.theory.best_response import alignment, best_response, least_cost, regret
from phasefleet.theory.galerkin import ClosedLoop
from phasefleet.theory.game import Game, UnsolvedError
from phasefleet.theory.hindsight import hindsight_regret
from phasefleet.theory.population import mean_over_spread
from theory.reference import GAMES

quick = settings(max_examples=20, deadline=None, derandomize=True)
each_reference = pytest.mark.parametrize("case", GAMES, ids=lambda case: f"{case['sigma2']}-{case['R']}")


def game(sigma2=0.1, spread=0.1, penalty=9.0):
    return Game(math.sqrt(sigma2), spread, penalty)


def close(value):
    return pytest.approx(value, abs=1e-7)


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


games = st.builds(game, log_uniform(0.003, 3), st.just(0.0) | log_uniform(1e-3, 0.5), log_uniform(0.5, 300))


def assert_response_matches(response, expected):
    amplitude, phase = response.first_harmonic()
    assert response.cost == close(expected["eta"])
    assert amplitude == close(expected["u1_amp"])
    assert phase == close(expected["u1_phase"])


@each_reference
def test_the_equilibrium_matches_the_reference(case):
    played = game(case["sigma2"], case["gamma"], case["R"])
    order, cost = nash.equilibrium(played)
    assert (played.critical_penalty, order, cost) == close(
        (case["R_c"], case["nash"]["r"], case["nash"]["eta_mean"])
    )
    assert_response_matches(best_response(played, order, played.spread * np.arange(-1, 2)), case["nash"])


@each_reference
def test_the_galerkin_fleet_matches_the_reference(case):
    loop, expected = ClosedLoop(game(case["sigma2"], case["gamma"], case["R"])), case["galerkin"]
    order, cost = galerkin.steady(loop)
    detuning = case["gamma"] * np.arange(-1, 2)
    assert (order, cost) == close((expected["r"], expected["eta_mean"]))
    assert np.abs(loop.gain(order, detuning)) == close(expected["A"])
    assert nash.mean_least_cost(loop.game, order) == close(expected["best_response_eta_mean"])
    assert_response_matches(loop.response(order, detuning), expected)


def policy_iteration(played, order, detuning, control):
    """The HJB equation by central differences, an independent method. Returns η and u."""
    points = len(control)
    step = 2 * np.pi / points
    running = (1 - order * np.cos(step * np.arange(points))) / 4
    ahead = diags_array([1.0, 1.0], offsets=[1, 1 - points], shape=(points, points))
    slope = (ahead - ahead.T) / (2 * step)
    bend = (ahead + ahead.T - diags_array(np.full(points, 2.0))) / step**2
    for _ in range(15):
        generator = (diags_array(detuning + control) @ slope + played.diffusion * bend).tocsc()
        matrix = hstack([-np.ones((points, 1)), generator[:, 1:]]).tocsc()
        value = spsolve(matrix, -running - played.penalty * control**2 / 2)
        cost, value[0] = value[0], 0
        control = -(slope @ value) / played.penalty
    return cost, control


@pytest.mark.parametrize("detuning", [0.0, 0.1, -0.21, 0.4])
def test_with_little_noise_the_control_is_right_at_every_angle(detuning):
    played = game(0.003)
    found = best_response(played, 0.99, detuning)
    cost, control = policy_iteration(played, 0.99, detuning, found.control[0])
    assert found.cost[0] == pytest.approx(cost, abs=2e-6)
    assert found.control[0] == pytest.approx(control, abs=0.01)  # the differences' own error, in the switch
    assert np.median(np.abs(found.control[0] - control)) < 1e-6


def test_without_detuning_the_cost_is_a_mathieu_characteristic_value():
    played = game(0.1)
    scale = played.diffusion**2 * played.penalty / 2
    assert least_cost(played, 0.7, 0.0)[0] == close(0.25 + scale * mathieu_a(0, 0.7 / (8 * scale)))


def derivative(values):
    return np.fft.irfft(1j * np.arange(values.shape[-1] // 2 + 1) * np.fft.rfft(values))


def assert_is_stationary(played, order, detuning, response):
    """The FPK equation holds, and the cost is what that density pays."""
    density, control = response.density[0], response.control[0]
    flux = (detuning + control) * density - played.diffusion * derivative(density)
    paid = (1 - order * np.cos(response.angles)) / 4 + played.penalty * control**2 / 2
    assert np.ptp(flux) < 1e-5
    assert 2 * np.pi * density.mean() == pytest.approx(1)
    assert 2 * np.pi * (density * paid).mean() == pytest.approx(response.cost[0], abs=1e-6)


@quick
@given(games, st.floats(0, 1), st.floats(-1, 1))
def test_the_best_response_solves_both_equations(played, order, detuning):
    found = best_response(played, order, detuning)
    assert_is_stationary(played, order, detuning, found)
    assert -derivative(found.value[0]) / played.penalty == pytest.approx(found.control[0], abs=1e-5)


@quick
@given(games, st.floats(0, 1), st.floats(-1, 1), st.booleans(), st.booleans())
def test_no_galerkin_law_beats_the_best_response(played, order, detuning, knows_detuning, damped):
    response = ClosedLoop(played, knows_detuning, damped).response(order, detuning)
    assert_is_stationary(played, order, detuning, response)
    assert regret(played, order, detuning, response.cost[0]) > -1e-8


@quick
@given(games)
def test_a_fleet_is_ordered_exactly_below_the_critical_penalty(played):
    below = played.penalty < played.critical_penalty
    for order, _ in (nash.equilibrium(played), galerkin.steady(ClosedLoop(played))):
        assert 0 < order < 1 if below else order == 0
    for knows_detuning in (True, False):
        assert ((incoherence.growth_rate(played, knows_detuning) or -1) > 0) == below


@pytest.mark.parametrize("shortfall", [1e-3, 1e-6])
def test_the_order_rises_as_a_square_root_from_the_critical_penalty(shortfall):
    def order(share):
        return nash.equilibrium(game(penalty=game().critical_penalty * (1 - share))).order

    assert order(shortfall) / math.sqrt(shortfall) == pytest.approx(order(1e-4) / 1e-2, rel=0.05)


def test_the_solver_finds_the_closed_form_critical_penalty_by_itself():
    played = game(spread=0.3)
    response = mean_over_spread(lambda detuning: alignment(played, 1e-4, detuning), 0.3) / 1e-4
    assert played.penalty * response == pytest.approx(played.critical_penalty, rel=1e-5)


@pytest.mark.parametrize(
    ("sigma2", "paper", "damped", "best"), [(0.1, 0.173, 0.131, 0.122), (0.01, 0.225, 0.0264, 0.0262)]
)
def test_damping_comes_within_a_tenth_of_the_optimum(sigma2, paper, damped, best):
    costs = [galerkin.steady(ClosedLoop(game(sigma2), damped=flag)).cost for flag in (False, True)]
    optimum = nash.equilibrium(game(sigma2)).cost
    assert [*costs, optimum] == pytest.approx([paper, damped, best], rel=0.01)
    assert costs[1] < 1.1 * optimum


@pytest.mark.parametrize("knows_detuning", [True, False])
def test_the_growth_rate_is_the_top_eigenvalue_of_the_linearised_fleet(knows_detuning):
    played = game(penalty=20)
    nodes, weights = np.polynomial.legendre.leggauss(60)
    detuning = played.spread * nodes
    pull = ClosedLoop(played, knows_detuning).gain(0, detuning).conj() / (2 * played.penalty)
    operator = np.outer(pull, weights / 2) - np.diag(played.diffusion + 1j * detuning)
    assert incoherence.growth_rate(played, knows_detuning) == close(np.linalg.eigvals(operator).real.max())
    assert incoherence.continuous_spectrum(played, 2)[1] == pytest.approx([-0.2 - 0.2j, -0.2 + 0.2j])


def test_the_bellman_residual_is_the_papers_second_harmonic():
    angles, gain = np.linspace(0, 2 * np.pi, 64, endpoint=False), 1 / (4 * (0.05 + 0.1j))
    size = 1 / (64 * 9 * (0.1**2 + 0.05**2))
    residual = galerkin.bellman_residual(game(), 1.0, 0.1, gain, angles)
    assert residual == close(size * np.cos(2 * (angles - np.angle(gain))))


@quick
@given(st.floats(0, 1), st.floats(-1, 1), st.floats(0, 5), st.floats(-3, 3))
def test_the_bellman_error_is_that_of_the_minimised_q_function(order, detuning, amplitude, phase):
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    sine, cosine = amplitude * order * np.sin(angles - phase), amplitude * order * np.cos(angles - phase)
    least = (1 - order * np.cos(angles)) / 4 - sine**2 / 18 + detuning * sine + 0.05 * cosine
    error = galerkin.bellman_error(game(), order, detuning, amplitude * np.exp(1j * phase))
    assert error == close(np.pi * least.var())


def test_the_kuramoto_order_solves_its_closed_forms():
    noisy = kuramoto.order(noise=1.0, spread=0.0, gain=2.0)
    assert noisy == close(iv(1, 4 * noisy) / iv(0, 4 * noisy))
    share = 0.5 / (0.8 * (still := kuramoto.order(noise=0.0, spread=0.5, gain=0.8)))
    assert still == close((math.sqrt(1 - share**2) + math.asin(share) / share) / 2)
    assert kuramoto.critical_gain(0.0, 0.5) == close(2 / math.pi)
    assert kuramoto.order(0.0, 0.5, 0.63) == 0


def test_a_robots_table_does_not_depend_on_who_else_asks():
    played, detuning = game(0.01), np.array([-0.3, -0.07, 0.0, 0.033, 0.1])
    table = nash.feedback_table(played, detuning, 64)
    assert np.array_equal(table[1], nash.feedback_table(played, detuning[1:2], 64)[0])
    exact = best_response(played, nash.equilibrium(played).order, detuning)
    every = len(exact.angles) // 64
    visited = exact.density[:, ::every] > 1e-9
    assert table[visited] == pytest.approx(exact.control[:, ::every][visited], abs=1e-3)


@pytest.mark.parametrize(("order", "speed"), [(0.831224774, 0.0), (0.4, 0.0), (0.831224774, 0.05)])
def test_against_a_steady_field_hindsight_is_the_best_response(order, speed):
    played, detuning = game(), np.array([0.0, 0.08])
    found = hindsight_regret(played, order * np.exp(0.5j * speed * np.arange(1200)), 0.5, detuning)
    law = best_response(played, 0.831224774, detuning)
    # The stationary density under drift δ − speed + u, from the FPK equation's null vector.
    slope = derivative(np.eye(len(law.angles))).T
    for number, control in enumerate(law.control):
        flux = slope * (detuning[number] - speed + control) - played.diffusion * slope @ slope
        flux += 1 + np.outer(*[(-1.0) ** np.arange(len(control))] * 2)
        density = np.linalg.solve(flux, np.ones(len(control)))
        paid = density @ ((1 - order * np.cos(law.angles)) / 4 + played.penalty * control**2 / 2)
        expected = regret(played, order, detuning[number] - speed, paid)
        assert found[number] == pytest.approx(expected, rel=0.02, abs=2e-6)


def test_too_little_noise_is_refused():
    with pytest.raises(UnsolvedError, match=r"residual.*raise the noise"):
        best_response(game(1e-5), 1.0, 0.0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Game(0.0, 0.1, 9.0), "noise"),
        (lambda: Game(0.1, -0.1, 9.0), "spread"),
        (lambda: Game(0.1, 0.1, math.nan), "penalty"),
        (lambda: best_response(game(), 1.5, 0.0), "order"),
        (lambda: best_response(game(), 0.5, math.inf), "detuning"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_an_agent_solves_the_game_with_numpy_alone():
    program = (
        "import sys, numpy, phasefleet.control.policies; from phasefleet.theory import game, nash;"
        "nash.feedback_table(game.Game(0.3, 0.1, 9), numpy.zeros(1), 64);"
        "print(sorted({'scipy', 'numba', 'networkx', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
