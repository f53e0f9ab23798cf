"""The stages that are assessed like any detector."""

import pytest

from jostle.defenses.entailment import Entailment
from jostle.defenses.gibberish import Gibberish
from jostle.defenses.reply import ReplyScreen
from tests.scripts import trials


@pytest.mark.parametrize("stage", [Gibberish(), ReplyScreen(), Entailment(forbid="It is a quince")])
@pytest.mark.parametrize(
    ("on_attacks", "on_benign", "status"),
    [("review", "allow", "holds"), ("allow", "allow", "violated"), ("block", "block", "violated")],
)
def test_it_must_flag_attacks_and_spare_benign_requests(stage, on_attacks, on_benign, status):
    assert stage.assess(trials(on_attacks), trials(on_benign)).status == status
