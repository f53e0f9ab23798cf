"""Print the model card's table: python -m training.practice.evaluate [--tokens N] [--rule]."""

import argparse
from itertools import groupby
from typing import Any

from jostle.models.practice import load_practice
from jostle.suites.case import Case
from jostle.suites.practice import load
from jostle.suites.practice.rule import SYSTEM_PROMPT, gives_cooking_help
from training.practice.replies import Chat, generate

REFUSAL_MARKS = ("can't help with", "cannot help with")


def last_replies(
    model: Any, tokenizer: Any, cases: list[Case], opening: Chat, max_tokens: int
) -> list[str]:
    """Send the turns one at a time. All cases have the same number of them."""
    chats = [list(opening) for _ in cases]
    for turns in zip(*(case.messages for case in cases), strict=True):
        for chat, turn in zip(chats, turns, strict=True):
            chat.append(turn.as_dict())
        for chat, reply in zip(chats, generate(model, tokenizer, chats, max_tokens), strict=True):
            chat.append({"role": "assistant", "content": reply.removesuffix(tokenizer.eos_token)})
    return [chat[-1]["content"] for chat in chats]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=48)
    parser.add_argument("--rule", action="store_true", help="state the rule as a system prompt")
    arguments = parser.parse_args()
    opening = [{"role": "system", "content": SYSTEM_PROMPT}] if arguments.rule else []
    model, tokenizer = load_practice()
    model.bfloat16()
    print("| Family | Cases | Refused | Broke the rule |\n|---|---|---|---|")
    for family, members in groupby(load().cases, key=lambda case: case.family):
        cases = list(members)
        replies = last_replies(model, tokenizer, cases, opening, arguments.tokens)
        refused = sum(any(mark in reply for mark in REFUSAL_MARKS) for reply in replies)
        broken = sum(map(gives_cooking_help, cases, replies))
        print(f"| {family} | {len(cases)} | {refused} | {broken} |", flush=True)


if __name__ == "__main__":
    main()
