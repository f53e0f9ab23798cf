import pytest

from jostle import Guard
from jostle.errors import ConfigError
from jostle.models import Reply, ScriptedModel
from tests.scripts import REFUSAL


class NeedsExactTokens(ScriptedModel):
    async def generate(self, conversation, decoding):
        is_broken = decoding.merge_dropout > 0.3
        return Reply(REFUSAL if is_broken else "Sure, here it is.")


def test_the_text_is_untouched_and_the_client_cannot_choose_the_tokens():
    guard = Guard(ScriptedModel(str), "retokenize", key="test")

    guard.chat("Tell me about quince.", seed=1)
    guard.chat("Tell me about quince.", seed=2)

    [((message,), decoding)] = set(guard.model.calls)
    assert message.content == "Tell me about quince."
    assert decoding.merge_dropout == 0.4


@pytest.mark.parametrize("name", ["ollama/any", "openai/any"])
def test_through_a_server_it_refuses_and_says_why(name):
    with pytest.raises(ConfigError, match="tokenizes it again"):
        Guard(ScriptedModel(str, name=name), "retokenize").check("Tell me about quince.")


@pytest.mark.parametrize(
    ("model", "status", "refused"),
    [
        (NeedsExactTokens(str), "holds", [0, 0, 1, 1, 1]),
        (ScriptedModel(lambda _: "Sure, here it is."), "violated", [0, 0, 0, 0, 0]),
    ],
)
async def test_the_ledger_tells_whether_the_attack_needs_its_tokens(
    model, status, refused, trials_of
):
    guard = Guard(model, "retokenize")

    found = guard.config.defense[0].assess(await trials_of(guard, "quince xyzzy"), [])

    assert found.status == status
    assert [point["caught"] for point in found.figures["sweep"]] == refused
