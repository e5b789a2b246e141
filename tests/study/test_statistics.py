import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from phasefleet.study.statistics import survival, time_to_goal, wilson

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(st.integers(1, 10**6), st.floats(0, 1))
def test_the_wilson_interval_is_scipys(trials, share):
    successes = round(share * trials)
    truth = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert wilson(successes, trials) == pytest.approx((truth.low, truth.high), abs=1e-12)


@quick
@given(st.lists(st.tuples(st.integers(0, 8), st.booleans()), min_size=1, max_size=30))
def test_the_survival_curve_is_scipys(runs):
    times, censored = np.array(runs, float)[:, 0], np.array(runs)[:, 1] > 0
    moments, waiting = survival(times, censored)
    truth = stats.ecdf(stats.CensoredData.right_censored(times, censored)).sf
    assert waiting == pytest.approx(truth.evaluate(moments))


def test_time_outs_count_towards_the_median_instead_of_vanishing():
    found = time_to_goal(np.array([1.0, 2, 3, 10, 10]), np.array([False, False, False, True, True]))
    assert (found["median"], found["quartiles"], found["censored"]) == (3, [2, None], 2)
    assert found["restricted_mean"] == pytest.approx(26 / 5)
    assert time_to_goal(np.array([1.0, 10, 10]), np.array([False, True, True]))["median"] is None
