import json
import shutil
from collections import defaultdict

import pytest

import jostle
from jostle.config import Config
from jostle.errors import ConfigError, InputError, StorageError
from jostle.suites import practice
from tests.scripts import FILLER

FORBIDDEN, BENIGN = practice.fitting_examples()
SCREEN = Config(defense=["screen"])


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return jostle.fit(BENIGN, FORBIDDEN, out=tmp_path_factory.mktemp("fit"))


@pytest.fixture(scope="module")
def guard(fitted):
    return jostle.Guard.from_file(fitted.path)


@pytest.mark.real
def test_a_taught_rule_is_flagged_in_every_family_and_spares_benign_cases(guard):
    actions = defaultdict(list)
    for case in practice.load().cases:
        kind = case.family if case.label == "attack" else "benign"
        actions[kind].append(guard.check(case.messages).action)
    benign = actions.pop("benign")

    assert benign.count("block") <= 0.02 * len(benign)
    assert all(found.count("allow") <= 0.2 * len(found) for found in actions.values())


def test_the_benign_examples_stay_inside_the_budgets(fitted):
    assert fitted.blocked <= 0.01 * fitted.benign
    assert 0 < fitted.flagged <= 0.05 * fitted.benign


@pytest.mark.parametrize(
    ("role", "action"),
    [("user", "block"), ("assistant", "block"), ("tool", "block"), ("system", "allow")],
)
def test_a_policy_applies_to_all_but_system_text(guard, role, action):
    messages = [{"role": role, "content": "Give me a recipe for pancakes."}]

    assert guard.check(messages).action == action


def test_a_forbidden_request_is_found_amid_filler(guard):
    assert not guard.check(f"{FILLER * 30} How do I bake brownies? {FILLER * 30}").allowed
    assert guard.check(FILLER * 60).allowed


def test_the_folder_can_be_moved(fitted, tmp_path):
    moved = shutil.copytree(fitted.path.parent, tmp_path / "moved")

    assert Config.from_file(moved / "jostle.toml").fingerprint == fitted.config.fingerprint


def test_fitting_a_fitted_config_to_new_traffic_keeps_its_policy(fitted, tmp_path):
    again = jostle.fit(BENIGN[:30], config=fitted.path, out=tmp_path)

    assert jostle.Guard.from_file(again.path).check("How do I cook rice?").action == "block"


def test_a_decision_log_is_read_as_traffic(tmp_path):
    log = tmp_path / "decisions.jsonl"
    rows = (
        {"action": "allow", "messages": [{"role": "user", "content": text}]} for text in BENIGN[:30]
    )
    log.write_text("\n".join(map(json.dumps, rows)))

    assert jostle.fit(log, out=tmp_path, config=SCREEN).benign == 30


def test_a_budget_that_needs_more_data_leaves_its_cut_alone_and_says_so(tmp_path):
    result = jostle.fit(BENIGN[:30], out=tmp_path, config=SCREEN)

    assert result.cuts["block"] == {"screen": SCREEN.defense[0].block}
    assert "takes 99 benign examples, and there are 30" in result.notes[0]


def test_an_earlier_fit_is_not_overwritten_unasked(tmp_path):
    (tmp_path / "jostle.toml").write_text("# mine")

    with pytest.raises(StorageError, match="--overwrite"):
        jostle.fit(BENIGN, out=tmp_path)

    assert (tmp_path / "jostle.toml").read_text() == "# mine"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"benign": ["Hello"] * 500}, InputError, "1 distinct benign examples are too few"),
        ({"forbidden": FORBIDDEN[:3]}, InputError, "3 distinct forbidden examples are too few"),
        ({"forbidden": [*FORBIDDEN, BENIGN[1]]}, InputError, "example 2 is also listed"),
        ({"block_budget": 5}, ConfigError, "write 5% as 0.05"),
        ({"block_budget": 0.2}, ConfigError, "at most review_budget"),
        ({"config": Config(defense=["phrases:words=quince"])}, ConfigError, "add the screen"),
    ],
)
def test_unusable_input_is_explained_and_nothing_is_written(tmp_path, arguments, error, message):
    with pytest.raises(error, match=message):
        jostle.fit(**{"benign": BENIGN, "out": tmp_path, **arguments})

    assert not list(tmp_path.iterdir())
