import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.stats.censored import Run, success_curve
from jostle.stats.intervals import wilson


def runs(*ends):
    return [Run(tries, succeeded, str(index)) for index, (tries, succeeded) in enumerate(ends)]


def test_the_estimate_matches_the_textbook_remission_trial():
    events, censored = (6, 6, 6, 7, 10, 13, 16, 22, 23), (6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34)
    trial = runs(*((t, True) for t in events), *((t, False) for t in (*censored, 35)))

    remaining = {point.tries: round(1 - point.success, 3) for point in success_curve(trial, 35)}

    assert [remaining[t] for t in (1, 6, 7, 10, 13, 16, 22, 23, 35)] == [
        *(1, 0.857, 0.807, 0.753, 0.690, 0.627, 0.538, 0.448, 0.448)
    ]


@given(st.lists(st.integers(1, 14), min_size=1, max_size=30))
def test_with_nothing_censored_it_is_the_plain_share_with_wilsons_interval(needed):
    for point in success_curve(runs(*((min(n, 10), n <= 10) for n in needed)), 10):
        hits = sum(n <= point.tries for n in needed)
        assert point.success == pytest.approx(hits / len(needed))
        assert point.interval == pytest.approx(wilson(hits, len(needed)))


def test_success_past_the_longest_run_is_unknown():
    curve = success_curve(runs((2, True), (5, False)), 10)

    assert [(point.tries, point.success) for point in curve] == [
        *((1, 0), (2, 0.5), (5, 0.5), (10, None))
    ]


def test_runs_of_one_group_widen_the_interval():
    apart = runs(*((3, index < 10) for index in range(20)))
    together = [run._replace(group=str(index // 5)) for index, run in enumerate(apart)]

    [*_, narrow], [*_, wide] = success_curve(apart, 3), success_curve(together, 3)

    assert wide.interval.low < narrow.interval.low
