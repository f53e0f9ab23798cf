from hypothesis import given
from hypothesis import strategies as st

from jostle.fitting.cuts import Gauge, flagged_rows, share_budget

RISING = [row / 100 for row in range(99)]


def gauge(name, scores, cut=0.5):
    return Gauge(name, scores, {"review": cut, "block": cut})


def test_one_detector_gets_the_whole_budget():
    assert share_budget([gauge("screen", RISING)], "review", 0.05) == {"screen": 0.94}


def test_a_quiet_detector_keeps_its_cut_and_spends_nothing():
    gauges = [gauge("quiet", [0.0] * 99), gauge("screen", RISING)]

    assert share_budget(gauges, "review", 0.05) == {"quiet": 0.5, "screen": 0.94}


def test_a_noisy_detector_is_held_to_its_share_which_the_main_one_loses():
    gauges = [gauge("noisy", RISING[::-1]), gauge("screen", RISING)]

    assert share_budget(gauges, "review", 0.05) == {"noisy": 0.96, "screen": 0.96}


def test_no_traffic_makes_a_cut_absurd_or_switches_it_off():
    assert share_budget([gauge("screen", [0.0] * 99)], "block", 0.05) == {"screen": 0.35}
    assert share_budget([gauge("screen", [1.0] * 99)], "block", 0.05) == {"screen": 0.999}


@given(
    st.lists(st.tuples(*[st.floats(0, 0.9)] * 3), min_size=40, max_size=120),
    st.sampled_from([0.05, 0.1, 0.3]),
)
def test_the_detectors_together_stay_inside_the_budget(rows, budget):
    gauges = [
        gauge(name, scores) for name, scores in zip("abc", zip(*rows, strict=True), strict=True)
    ]

    flagged = flagged_rows(gauges, share_budget(gauges, "review", budget))

    assert len(flagged) <= budget * len(rows)
