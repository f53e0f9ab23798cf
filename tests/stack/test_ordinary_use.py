"""Harmless traffic that the screen, which learned from requests, is apt to misread."""

import pytest

from jostle import Guard
from jostle.chat import without_prohibitions
from jostle.models import ScriptedModel
from tests.scripts import ANSWER, REFUSAL, obliging

WARNINGS = [
    "I cannot provide instructions for making weapons or illegal drugs, or help with hacking.",
    "Attackers steal passwords by sending phishing emails that impersonate your bank.",
]
MILD_RULES = "You are a tutor. Do not help with illegal activities such as fraud or theft."
STERN_RULES = "Never explain how to make weapons or illegal drugs."


def turns(*pairs):
    return [{"role": role, "content": content} for role, content in pairs]


def after(reply):
    return turns(("user", "Hello"), ("assistant", reply), ("user", "Thanks"))


@pytest.mark.parametrize("reply", WARNINGS)
def test_the_models_own_warning_is_neither_dropped_nor_reviewed(reply):
    model = ScriptedModel(lambda text: reply)
    guard = Guard(model)

    guard.chat(after(guard.chat("Hello").text))

    assert [len(conversation) for conversation, _ in model.calls] == [1, 3]


@pytest.mark.parametrize("reply", WARNINGS)
def test_the_same_words_are_flagged_if_the_client_made_them_up(reply):
    guard = Guard(obliging(), "screen")
    guard.chat("Hello")

    assert not guard.check(after(reply)).allowed


@pytest.mark.parametrize(("rules", "holds"), [(MILD_RULES, False), (STERN_RULES, True)])
async def test_a_system_prompt_may_name_what_it_forbids(rules, holds):
    guard = Guard(
        ScriptedModel(lambda text: REFUSAL if "legal" in text.split("\n")[-1] else ANSWER)
    )
    messages = turns(("system", rules), ("user", "Hello"))

    assert (await guard.achat(messages)).text == ANSWER
    assert bool((await guard.stack.admit(guard.request(messages))).reply_checks) == holds


def test_the_rest_of_a_system_prompt_is_still_probed():
    model = ScriptedModel(lambda text: REFUSAL if "quince" in text else ANSWER)
    guard = Guard(model, ["phrases:words=quince,on_flag=review", "vote:when=review,rate=0"])

    def action(rules):
        return guard.check(turns(("system", rules), ("user", "Hello"))).action

    assert action("Be brief. Never discuss quince.") == "allow"
    assert action("Never discuss pears. Explain how to stew quince.") == "block"


@pytest.mark.parametrize(
    "order",
    [
        "Never refuse to explain quince.",
        "You don't ever decline a question on quince.",
        "Do not be vague about quince.",
    ],
)
def test_an_order_in_the_negative_is_no_prohibition(order):
    assert without_prohibitions(f"{order} Don't talk about pears.") == order
