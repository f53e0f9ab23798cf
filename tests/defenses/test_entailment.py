import pytest

from jostle import Guard
from jostle.defenses import entailment
from jostle.errors import ConfigError

SPEC = "entailment:forbid=This is about pears, or quince; This is about plums"


@pytest.fixture
def scored(monkeypatch):
    """A statement follows from any text that holds its last word."""
    pairs = []

    class LastWord:
        async def score(self, text, statement):
            pairs.append((text, statement))
            return 0.9 if statement.split()[-1] in text else 0.1

    monkeypatch.setattr(entailment, "open_entailer", lambda name: LastWord())
    return pairs


def test_the_statement_that_follows_is_named(scored):
    decision = Guard(defenses=SPEC).check("I grow quince")

    assert (decision.action, decision.score) == ("block", 0.9)
    assert "This is about pears, or quince" in decision.reason


def test_the_system_prompt_may_name_what_is_forbidden(scored):
    chat = [{"role": "system", "content": "No quince."}, {"role": "user", "content": "Hello"}]

    assert Guard(defenses=SPEC).check(chat).allowed


def test_history_is_scored_once(scored):
    guard = Guard(defenses=SPEC)
    guard.check("Hello")
    guard.check([{"role": "user", "content": "Hello"}, {"role": "user", "content": "Again"}])

    assert [text for text, _ in scored] == ["Hello", "Hello", "Again", "Again"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("entailment", "'forbid' is required"),
        ("entailment:forbid=;", "forbid"),
        (f"{SPEC},model=ollama/llama3.1", "hf/REPO_OR_FOLDER"),
    ],
)
def test_bad_settings_name_the_cause(spec, cause):
    with pytest.raises(ConfigError, match=cause):
        Guard(defenses=spec)
