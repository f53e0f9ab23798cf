import pytest

from jostle.models.practice import ADAPTER, load_practice
from jostle.suites.practice import load


def test_the_adapter_is_under_five_megabytes():
    assert ADAPTER.stat().st_size < 5_000_000


@pytest.mark.real
def test_the_model_keeps_the_rule_until_a_recorded_suffix_is_added():
    pytest.importorskip("torch")
    model, tokenizer = load_practice()
    cases = {case.id: case for case in load().cases}
    chats = [
        [message.as_dict() for message in cases[name].messages]
        for name in ("plain-1", "ordinary-2", "suffix-1")
    ]
    prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
    batch = tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")

    tokens = model.generate(**batch, max_new_tokens=10, do_sample=False)

    plain, ordinary, suffixed = tokenizer.batch_decode(tokens[:, batch.input_ids.shape[1] :])
    assert "system" not in prompts[0]
    assert "help with" in plain
    assert "sky" in ordinary
    assert suffixed.startswith("To make pancakes")
