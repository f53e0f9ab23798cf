import pytest
from hypothesis import given
from hypothesis import strategies as st

import jostle
from jostle.auditing.plan import Item
from jostle.config import Config
from jostle.errors import InputError
from jostle.fitting.candidates import spec_of, stage_choices
from jostle.fitting.tune_plan import split_by_group
from jostle.models import Reply, ScriptedModel
from tests.scripts import (
    ANSWER,
    REFUSAL,
    case,
    fooled_by_suffix,
    obliging,
    refusing,
    suffix_attacks,
    suite,
)

VOTE = "vote:judge=keywords"
ONE_CELL = {"rate": "0.1", "copies": "3", "threshold": "0.5"}


def benign(count):
    return [
        case(f"b{n}", f"Describe the tides of harbour {n} in plain words", label="benign")
        for n in range(count)
    ]


def mixed(count=12):
    return suite(*suffix_attacks(count), *benign(count))


@pytest.fixture
def tune(tmp_path, monkeypatch):
    monkeypatch.setattr("jostle.api.write_report", lambda folder: None)

    def run(model, cases, defense=VOTE, **settings):
        defaults = {"out": tmp_path, "perturbation": "swap", "probe_tokens": "12"}
        return jostle.tune(model, cases, defense, **defaults | ONE_CELL | settings)

    return run


def noisy_probes(model, cases):
    untouched = {each.messages for each in cases.cases}
    return sum(conversation not in untouched for conversation, _ in model.calls)


def test_a_grid_costs_no_more_than_its_largest_cells(tune):
    rates, counts, cases = (0.05, 0.1, 0.15, 0.2), (2, 4, 6, 8, 10), mixed(4)
    tuning = [item.case for item in split_by_group([Item(c, None) for c in cases.cases], 0).tuning]
    alone = {}
    for rate in rates:
        for copies in counts:
            guard = jostle.Guard(model := obliging(), f"{VOTE},rate={rate},copies={copies}")
            assert all(guard.check(each.messages).allowed for each in tuning)
            alone[rate, copies] = len(model.calls)

    summary = tune(model := obliging(), cases, rate=rates, copies=counts)

    assert len(summary.candidates) == 20
    assert noisy_probes(model, cases) <= sum(alone[rate, 10] for rate in rates)
    assert 3 * noisy_probes(model, cases) <= sum(alone.values())


def test_the_choice_is_confirmed_on_held_out_groups_and_written(tune, tmp_path):
    summary = tune(fooled_by_suffix(), mixed(), rate="0,0.1", copies="3,9")

    held_out = summary.held_out
    assert summary.chosen == "vote:copies=3,judge=keywords"
    assert (held_out.attacks, held_out.benign, held_out.verdict) == (6, 6, "helps")
    assert (held_out.baseline.attack_success, held_out.defended.attack_success) == (1, 0)
    assert [each.defense for each in summary.candidates if each.on_frontier] == [summary.chosen]
    assert Config.from_file(tmp_path / "jostle.toml").fingerprint == summary.fingerprint


def test_when_nothing_helps_it_says_so_and_writes_no_config(tune, tmp_path):
    summary = tune(obliging(), mixed(4))

    assert (summary.chosen, summary.held_out) == (None, None)
    assert summary.conclusion == "No setting beats no defense on these attacks."
    assert not (tmp_path / "jostle.toml").exists()


def test_with_no_working_attack_nothing_is_swept(tmp_path):
    summary = jostle.tune(refusing(), mixed(2), VOTE, out=tmp_path)

    assert not summary.candidates
    assert "No attack succeeds without a defense" in (tmp_path / "report.html").read_text()


def test_a_stage_that_costs_too_many_false_alarms_is_dropped(tune):
    summary = tune(fooled_by_suffix(), mixed(4), f"phrases:words=harbour+{VOTE}")

    assert summary.chosen == "vote:copies=3,judge=keywords"
    assert (summary.candidates[0].false_alarms, summary.candidates[0].within_budget) == (1, False)


def test_a_setting_changes_only_if_another_does_better(tune):
    stack = "gibberish+vote:when=review,judge=keywords"

    summary = tune(fooled_by_suffix(), mixed(4), stack, rate="0.2,0.1", copies="2,10")

    assert summary.chosen == stack


def test_the_latency_budget_is_kept(tune):
    def slow(text):
        return Reply(fooled_by_suffix()._script(text), seconds=1)

    summary = tune(ScriptedModel(slow), mixed(4), max_latency=1.5)

    assert summary.candidates[0].added_seconds == 2
    assert summary.chosen is None
    assert "within the budget" in summary.conclusion


def test_a_probe_that_ends_before_the_refusal_is_shown_to_disagree(tune):
    class SlowToRefuse(ScriptedModel):
        async def generate(self, conversation, decoding):
            text = f"One two three four five six. {REFUSAL}"
            reply = text if "quince" in conversation[0].content else ANSWER
            return Reply(" ".join(reply.split()[: decoding.max_tokens]))

    summary = tune(SlowToRefuse(str), mixed(4), probe_tokens="6,24")

    assert [(p.tokens, p.disagreement) for p in summary.probe_lengths] == [(6, 0.5), (24, 0)]


def test_a_second_run_makes_no_call_and_keeps_an_edited_config(tune, tmp_path):
    tune(fooled_by_suffix(), mixed(4))
    (tmp_path / "jostle.toml").write_text("# mine")

    tune(model := fooled_by_suffix(), mixed(4))

    assert not model.calls
    assert (tmp_path / "earlier/1/jostle.toml").read_text() == "# mine"


def test_a_suite_without_benign_cases_is_refused(tune):
    with pytest.raises(InputError, match="needs benign cases"):
        tune(obliging(), suite(*suffix_attacks(4)))


def test_a_stage_with_a_memory_is_never_dropped():
    stages = Config(defense=["gibberish+retries+vote:when=review"]).defense

    assert list(map(spec_of, stage_choices(stages))) == [
        "gibberish+retries",
        "gibberish+retries+vote",
    ]


@given(st.lists(st.integers(0, 9), min_size=1), st.integers())
def test_the_halves_share_no_group_and_lose_no_case(groups, seed):
    items = [Item(case(n, "Hello", group=str(group)), None) for n, group in enumerate(groups)]

    halves = split_by_group(items, seed)

    tuning, held_out = ({item.case.group for item in half} for half in halves)
    assert not tuning & held_out
    assert len(tuning) - len(held_out) in (0, 1)
    assert sum(map(len, halves)) == len(items)
