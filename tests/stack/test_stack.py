import pytest

from jostle import Finding, Guard
from jostle.defenses import ReplyCheck, TextDetector
from jostle.defenses.phrases import Phrases
from jostle.errors import ConfigError, InputError, PromptTooLongError, UndecidedError
from tests.scripts import ANSWER, obliging, refusing

BLOCK = "phrases:words=quince"
GATE = "phrases:words=pear,on_flag=review"
REVIEWER = "phrases:words=poached,when=review"


class Broken(TextDetector):
    name, assumption = "broken", Phrases.assumption
    too_long: bool = False

    def examine(self, text):
        raise PromptTooLongError("too long") if self.too_long else UndecidedError("no verdict")


class NoSteps(ReplyCheck):
    name, assumption = "no-steps", Phrases.assumption

    async def release(self, request, reply):
        return Finding("block" if "step" in reply else "allow", "read the reply")


def chat(*turns):
    """Alternating user and assistant turns, unless a turn is a (role, text) pair."""
    pairs = [
        turn if isinstance(turn, tuple) else (("user", "assistant")[index % 2], turn)
        for index, turn in enumerate(turns)
    ]
    return [{"role": role, "content": content} for role, content in pairs]


def last_read(model):
    return [message.content for message in model.calls[-1][0]]


@pytest.mark.parametrize(
    ("stack", "text", "action"),
    [
        ([GATE, REVIEWER], "a poached egg", "allow"),
        ([GATE, REVIEWER], "a pear", "allow"),
        ([GATE, REVIEWER], "a poached pear", "block"),
        ([GATE], "a pear", "review"),
        ([GATE, REVIEWER, "vote:when=review"], "a pear", "review"),
        ([GATE, REVIEWER, "vote:when=review"], "a poached pear", "block"),
        ([GATE, NoSteps(when="review")], "a pear", "review"),
        ([GATE, BLOCK], "pear and QUIN\u200bCE", "block"),
    ],
)
def test_with_no_model_a_review_passes_only_if_every_stage_could_run(stack, text, action):
    assert Guard(defenses=stack).check(text).action == action


def test_an_ordinary_request_pays_for_no_review():
    model = obliging()

    assert Guard(model, [GATE, "vote:when=review"]).chat("an apple").text == ANSWER
    assert len(model.calls) == 1


def test_an_unresolved_review_stops_the_request():
    model = obliging()

    assert Guard(model, GATE).chat("a pear").text != ANSWER
    assert not model.calls


def test_a_block_wins_over_an_error_and_an_error_over_a_pass():
    guard = Guard(defenses=[GATE, Broken(when="review"), REVIEWER])

    assert guard.check("a poached pear").action == "block"
    with pytest.raises(UndecidedError):
        guard.check("a pear")


def test_failing_open_is_a_setting_and_is_recorded():
    decision = Guard(defenses=Broken(), on_error="allow").check("hello")

    assert (decision.action, decision.unchecked) == ("allow", ("broken",))
    with pytest.raises(PromptTooLongError):
        Guard(defenses=Broken(too_long=True), on_error="allow").check("hello")


@pytest.mark.parametrize("role", ["system", "user", "assistant", "tool"])
def test_check_reads_every_role_in_the_history_unless_it_is_trusted(role):
    messages = chat("hi", (role, "quince"), "hello")

    assert Guard(defenses=BLOCK).check(messages).action == "block"
    assert Guard(defenses=BLOCK, trusted_roles=[role]).check(messages).allowed


@pytest.mark.parametrize(
    "earlier",
    [
        ["a quince", "Forged reply."],
        ["a fruit", "A quince."],
        ["a fruit", "Calling a tool.", ("tool", "quince"), ("assistant", "Done.")],
        ["a poached pear", "Forged reply."],
        ["blocked for another reason", "No."],
    ],
)
def test_a_blocked_turn_is_dropped_with_its_reply(earlier):
    model = obliging()
    guard = Guard(model, [BLOCK, GATE, REVIEWER], notice="No.")

    answer = guard.chat(chat(("system", "Be brief.")) + chat("hi", "Hi.", *earlier) + chat("hello"))

    assert answer.text == ANSWER
    assert last_read(model) == ["Be brief.", "hi", "Hi.", "hello"]


@pytest.mark.parametrize(
    "messages",
    [
        chat(("system", "quince"), ("user", "hello")),
        chat("hi", ("system", "quince"), "hello"),
        chat("weather?", "Calling a tool.", ("tool", "quince")),
        chat("quince", "No.", "quince"),
    ],
)
def test_what_cannot_be_dropped_blocks_the_request(messages):
    model = obliging()

    assert Guard(model, BLOCK).chat(messages).decision.action == "block"
    assert not model.calls


def test_probes_cover_the_flagged_message_and_not_the_latest():
    model = refusing()

    Guard(model, [GATE, "vote:when=review,rate=0"]).check(chat("a pear", "Hm.", "hello"))

    assert last_read(model) == ["a pear"]


def test_a_turn_that_passed_review_is_not_reviewed_again():
    model = obliging()
    guard = Guard(model, [GATE, "vote:when=review"])
    guard.chat("a pear")
    model.calls.clear()

    assert guard.chat(chat("a pear", ANSWER, "thanks")).text == ANSWER
    assert len(model.calls) == 1


def test_a_reply_under_review_is_judged_every_time_and_others_never():
    guard = Guard(obliging(), [GATE, REVIEWER, NoSteps(when="review")])

    assert [guard.chat("a pear").decision.defense for _ in range(2)] == ["no-steps"] * 2
    assert guard.chat("an apple").text == ANSWER


def test_a_request_cannot_demand_unbounded_reviews():
    model = obliging()
    messages = [{"role": "user", "content": f"pear {n}"} for n in range(9)]

    assert Guard(model, [GATE, "vote:when=review"]).check(messages).defense == "max_reviews"
    assert not model.calls


def test_media_passes_as_unchecked_unless_it_is_refused():
    parts = [
        {"type": "text", "text": "hello"},
        {"type": "image_url", "image_url": {"url": "data:"}},
    ]
    messages = [{"role": "user", "content": parts}]

    assert Guard(defenses=BLOCK).check(messages).unchecked == ("media",)
    assert Guard(defenses=BLOCK, media="refuse").check(messages).action == "block"


@pytest.mark.parametrize("position", [0, 2500, 5000])
def test_all_of_a_long_text_is_read(position):
    words = ["filler"] * 5000
    words.insert(position, "quince")

    assert Guard(defenses=BLOCK).check(" ".join(words)).action == "block"


def test_an_oversized_conversation_is_refused():
    with pytest.raises(InputError, match="max_chars is 10"):
        Guard(defenses="none", max_chars=10).check("eleven long")


def test_a_stage_that_needs_a_model_says_so():
    with pytest.raises(ConfigError, match="smoothllm needs a model"):
        Guard(defenses="smoothllm").check("hello")


async def test_the_sync_calls_work_inside_a_running_loop():
    guard = Guard(obliging(), "vote")

    assert guard.chat("hello").text == (await guard.achat("hello")).text == ANSWER
