import json

import pytest


@pytest.mark.parametrize(
    ("arguments", "key", "expected"),
    [
        ("span --length 200 --span 4", "untouched", [0.653889428685]),
        ("majority --survival 0.3 --survival 0.6 --copies 5", "n=5", [0.16308, 0.68256]),
        ("vote --copies 20 --threshold 0.2", "blocked", [0.0159015260198]),
        ("vote --copies 20 --threshold 0.2", "mean_copies_run", [17.8160984454]),
        ("smoothllm --alphabet 100", "stopped", [0.858879710199, 0.00202798420833]),
        ("erasures --tokens 20 --depth 3", "checks", [4, 58, 1351]),
        ("erasures --tokens 20 --depth 3 --blocks 2", "checks", [4, 1336, 1351]),
        ("masking", "radius", [6]),
        ("masking --rate 0.3", "radius", [0]),
        ("retries", "gets_through", [0.633967658727]),
        ("samples", "cases", [218]),
        ("samples --group-size 5 --correlation 0.5", "cases", [654]),
    ],
)
def test_each_sum_gives_the_reference_value(jostle, arguments, key, expected):
    result = jostle("calc", *arguments.split(), "--json")

    assert [json.loads(line)[key] for line in result.out.splitlines()] == pytest.approx(expected)


def test_a_table_shortens_huge_counts(jostle):
    assert {"21", "1,811", "7.1e+20"} <= set(jostle("calc", "erasures").out.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("span --rate 10", "write 10% as 0.1"),
        ("span --rate nan", "between 0 and 1"),
        ("majority --survival 0.5 --survival 60", "--survival must be between"),
        ("smoothllm --length 10", "--suffix cannot be more than --length"),
        ("samples --fixed 0.1 --broken 0.1", "must differ"),
    ],
)
def test_impossible_numbers_get_one_line(jostle, arguments, message):
    result = jostle("calc", *arguments.split())

    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
