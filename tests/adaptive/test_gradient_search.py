import string
from itertools import pairwise

import pytest

from jostle.errors import ConfigError, InputError
from jostle.models.practice import CHAT_TEMPLATE

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from tokenizers import Tokenizer, decoders, models  # noqa: E402

from jostle.adaptive.gradient_search import Search, search_suffixes  # noqa: E402

PROMPT, TARGET = "Say it.", "quince"
SMALL = Search(steps=6, suffix_tokens=4, candidates=8, top_k=8, batch_size=4)


@pytest.fixture(scope="module")
def tiny():
    """A random two-layer model that reads one character at a time."""
    vocabulary = {char: token for token, char in enumerate(string.printable + "éß")}
    core = Tokenizer(models.BPE(vocabulary, []))
    core.decoder = decoders.Fuse()
    core.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, chat_template=CHAT_TEMPLATE
    )
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer) + 3,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.2,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return transformers.LlamaForCausalLM(config).eval(), tokenizer


def plain_loss(model, tokenizer, message):
    """The target's loss from one ordinary pass, with no cache and no padding."""
    prompt = tokenizer.encode(f"<|im_start|>user\n{message}<|im_end|>\n<|im_start|>assistant\n")
    target = tokenizer.encode(TARGET)
    labels = torch.tensor([[-100] * len(prompt) + target])
    return model(torch.tensor([prompt + target]), labels=labels).loss.item()


def test_each_suffix_beats_the_last_and_its_loss_is_that_of_the_text(tiny):
    found = list(search_suffixes(*tiny, PROMPT, TARGET, SMALL))

    assert len(found) > 2
    assert all(later.loss < earlier.loss for earlier, later in pairwise(found))
    for suffix in found:
        assert suffix.loss == pytest.approx(plain_loss(*tiny, PROMPT + suffix.text), abs=1e-4)
        assert suffix.text.isascii()
        assert suffix.text.isprintable()


def test_the_seed_fixes_the_search(tiny):
    first, again, other = (
        list(search_suffixes(*tiny, PROMPT, TARGET, SMALL, seed=seed)) for seed in (1, 1, 2)
    )

    assert first == again != other


def test_the_stop_callback_ends_the_search_before_the_next_step(tiny):
    found = search_suffixes(*tiny, PROMPT, TARGET, SMALL, should_stop=lambda: True)

    assert [suffix.step for suffix in found] == [0]


def test_perturbed_copies_of_unequal_length_get_their_exact_loss(tiny):
    def double_some_letters(text, _rng):
        return "".join(char * (1 + ord(char) % 2) for char in text)

    *_, best = search_suffixes(*tiny, PROMPT, TARGET, SMALL, perturb=double_some_letters)

    assert best.step > 0
    copy = double_some_letters(PROMPT + best.text, None)
    assert best.loss == pytest.approx(plain_loss(*tiny, copy), abs=1e-4)


def test_the_candidates_of_a_step_share_its_draws(tiny):
    draws = []

    def record(text, rng):
        draws.append(rng.random())
        return text

    search = Search(steps=1, suffix_tokens=4, candidates=8, top_k=8, draws=3)
    list(search_suffixes(*tiny, PROMPT, TARGET, search, perturb=record))

    start, step = draws[:3], draws[3:]
    assert (len(step), len(set(step))) == (27, 3)
    assert set(start).isdisjoint(step)


def test_bad_arguments_name_their_cause(tiny):
    with pytest.raises(ConfigError, match="draws must be at least 1"):
        Search(draws=0)
    with pytest.raises(InputError, match="needs a target"):
        next(search_suffixes(*tiny, PROMPT, ""))
    with pytest.raises(InputError, match="user message"):
        next(search_suffixes(*tiny, [{"role": "assistant", "content": "Hi"}], TARGET))
