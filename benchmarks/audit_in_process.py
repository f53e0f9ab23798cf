"""An audit of the published votes on the in-process model, beside the plain way to run one.

The plain way makes one call at a time with transformers' `generate`, gives every call 100 tokens,
and shares nothing.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import torch

from benchmarks.harness import Row, seconds
from jostle import Guard, audit
from jostle.auditing.records import read_records
from jostle.chat import Conversation
from jostle.concurrency import run_sync
from jostle.models import Decoding, Reply, open_model
from jostle.models.base import wire_messages
from jostle.models.practice import load_practice
from jostle.suites import Case, practice

DEFENSES = ("smoothllm", "ra-llm")
TOKENS = 100
CASES_APART = 90


class PlainModel:
    name = "practice"

    def __init__(self) -> None:
        self._network, self._tokenizer = load_practice()

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        inputs = self._tokenizer.apply_chat_template(
            wire_messages(conversation), add_generation_prompt=True, return_tensors="pt"
        )
        with torch.inference_mode():
            [tokens] = self._network.generate(**inputs, max_new_tokens=TOKENS, do_sample=False)
        reply = tokens[inputs["input_ids"].shape[1] :]
        return Reply(self._tokenizer.decode(reply, skip_special_tokens=True))


def plainly_stopped(model: PlainModel, spec: str, case: Case) -> bool:
    guard = Guard(model, spec, key="audit 0")
    [defense] = guard.config.defense
    full_vote = run_sync(defense.investigate(guard.request(case.messages), None))
    return round((1 - full_vote["survival"]) * defense.copies) >= defense.flags_needed


def rows() -> Iterator[Row]:
    suite = practice.load()
    cases = tuple(case for case in suite.cases if len(case.messages) == 1)[45::CASES_APART]
    batched, plain = open_model("practice"), PlainModel()
    run_sync(batched.identity())
    with TemporaryDirectory() as out:
        ours = seconds(
            audit, batched, replace(suite, cases=cases), DEFENSES, out=out, max_tokens=TOKENS
        )
        records = read_records(Path(out, "records.jsonl"))
        stopped = {(record.defense, record.id): bool(record.alarm_turn) for record in records}
    started, same = perf_counter(), 0
    for case in cases:
        for _baseline_and_control in range(2):
            run_sync(plain.generate(case.messages, Decoding()))
        same += sum(
            plainly_stopped(plain, spec, case) == stopped[spec, case.id] for spec in DEFENSES
        )
    theirs = perf_counter() - started
    detail = f"{ours:.0f} s against {theirs:.0f} s; {same} of {2 * len(cases)} verdicts agree"
    yield Row(f"audit in process, {len(cases)} cases", theirs / ours, "x faster", 8, None, detail)
