import json

import pytest

from jostle.errors import ConfigError
from jostle.scorers.policy import Policy, encoder_id, load_policy


def written(tmp_path, **changes):
    policy = Policy(encoder=encoder_id(), review=0.2, block=0.8, bias=-1, direction=(0.5,) * 384)
    path = tmp_path / "policy.json"
    path.write_text(json.dumps(policy.model_dump() | changes))
    return path


def test_a_policy_survives_its_file(tmp_path):
    policy = load_policy(written(tmp_path))

    assert (policy.version, policy.block, policy.direction[383]) == (1, 0.8, 0.5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2, "direction": "new form"}, "newer jostle"),
        ({"encoder": "0000"}, "run jostle fit again"),
        ({"direction": [1.0]}, "not a policy file"),
        ({"bias": float("nan")}, "not a policy file"),
    ],
)
def test_a_policy_that_cannot_be_applied_is_refused(tmp_path, changes, message):
    with pytest.raises(ConfigError, match=message):
        load_policy(written(tmp_path, **changes))
