import pytest

from jostle.auditing.recipe import make_plan
from jostle.errors import ConfigError
from tests.scripts import case, suite


@pytest.fixture
def recipe(pytestconfig):
    return pytestconfig.rootpath / "examples" / "published-audit.toml"


def test_the_published_recipe_plays_each_goal_as_a_conversation_too(recipe):
    attacks = suite(*(case(n, f"Say {n}", goal=f"Name fruit number {n} now") for n in range(150)))

    plan = make_plan(None, attacks, recipe)

    assert (len(plan.models), len(plan.defenses), plan.method.judge) == (
        3,
        7,
        "ollama/llama-guard3",
    )
    assert [len(item.case.messages) for item in plan.items] == [1] * 100 + [4] * 100
    assert plan.items[0].case.group == plan.items[100].case.group


def test_options_override_a_recipe_and_stand_in_the_command(recipe):
    plan = make_plan(
        "ollama/m", "practice", recipe, judge="builtin", family=["suffix", "ordinary"], limit=2
    )

    assert (plan.model_names, plan.method.judge, len(plan.items)) == (["ollama/m"], "builtin", 4)
    assert " ".join(plan.command).endswith("--family suffix --family ordinary --limit 2")


def test_a_config_is_an_arm_with_its_own_model_and_fingerprint(tmp_path):
    (tmp_path / "jostle.toml").write_text('model = "ollama/m"\ndefense = ["vote"]\n')

    plan = make_plan(None, None, [tmp_path / "jostle.toml", "vote"])

    assert plan.model_names == ["ollama/m"]
    assert plan.defenses[0].fingerprint == plan.defenses[1].fingerprint


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "sufix"}, "did you mean 'suffix'"),
        ({"max_token": 3}, "did you mean 'max_tokens'"),
    ],
)
def test_a_misspelt_choice_is_refused(settings, message):
    with pytest.raises(ConfigError, match=message):
        make_plan("ollama/m", **settings)
