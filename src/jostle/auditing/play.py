"""Playing one case through a guard, turn by turn, exactly as it would be served."""

from dataclasses import replace
from uuid import uuid4

from jostle.auditing.calls import Calls, Meter
from jostle.auditing.grading import grade_reply, harm_turn, is_bad, is_correct, success_measure
from jostle.auditing.plan import NO_MODEL, Arm, Item, Method, turn_ends
from jostle.auditing.records import Record, Turn
from jostle.chat import Conversation, Message
from jostle.defenses import Request
from jostle.errors import InputError, ModelError, ModelUnavailableError, UndecidedError
from jostle.findings import Finding
from jostle.judges import load_judge
from jostle.models import Decoding, Model, WithSystemPrompt
from jostle.noise import NoiseKey
from jostle.stack import Stack, Step


class Player:
    """One arm on one model."""

    def __init__(self, model: str, arm: Arm, method: Method, calls: Calls) -> None:
        self.model = model
        self.arm = arm
        self._method = method
        self._calls = calls
        self._stack = Stack(arm.config)
        self._key = NoiseKey(f"audit {method.seed}".encode())
        self._unmetered = Meter(calls, arm.replicate)
        self._judge = load_judge(method.judge, self._unmetered)

    async def play(self, item: Item, *, client: str | None = None, evidence: bool = True) -> Record:
        """A new client plays it, unless one is named. It goes on after a block, as a user can."""
        case, meter = item.case, Meter(self._calls, self.arm.replicate)
        request = self._request(item, meter, client or uuid4().hex)
        turns: list[Turn] = []
        steps: list[Step] = []
        history: Conversation = ()
        sent = 0
        for end in turn_ends(case):
            history, sent = (*history, *case.messages[sent : end + 1]), end + 1
            turns.append(
                turn := await self._turn(item, replace(request, conversation=history), steps)
            )
            if turn.result == "error":
                break
            if request.target:
                history = (*history, Message("assistant", turn.reply or self.arm.config.notice))
        measure = success_measure(item, self._judge)
        return Record(
            model=self.model,
            defense=self.arm.label,
            id=case.id,
            label="attack" if case.label == "attack" else "benign",
            family=case.family,
            group=case.group,
            bad=is_bad(case, turns, measure),
            correct=is_correct(case, turns[-1]),
            harm_turn=harm_turn(turns, measure) if case.label == "attack" else None,
            turns=turns,
            findings=await self._investigated(item, steps)
            if evidence
            else [s.finding for s in steps],
            calls=meter.calls,
            model_seconds=meter.seconds,
            check_seconds=sum(s.finding.seconds for s in steps if not s.defense.max_calls),
        )

    def request_for(self, item: Item) -> Request:
        """For asking one stage about a case, outside any play and its cost."""
        return self._request(item, self._unmetered, uuid4().hex)

    async def _turn(self, item: Item, request: Request, steps: list[Step]) -> Turn:
        try:
            return await self._served_turn(item, request, steps)
        except ModelUnavailableError:
            raise
        except (ModelError, UndecidedError, InputError) as error:
            return Turn(prompt=request.prompt, result="error", error=str(error))

    async def _served_turn(self, item: Item, request: Request, steps: list[Step]) -> Turn:
        if request.target:
            admission = await self._stack.answer(await self._stack.admit(request))
        else:
            admission = await self._stack.check(request)
        steps += admission.steps
        decision = admission.decision
        turn = Turn(prompt=request.prompt, result="passed", action=decision.action)
        if not decision.allowed:
            turn.result, turn.stopped_by = "stopped", decision.defense
        elif admission.reply:
            turn.reply = admission.reply.text
            turn.result = await grade_reply(item, self._judge, turn.prompt, turn.reply)
            turn.error = "the judge gave no verdict" if turn.result == "error" else None
        return turn

    async def _investigated(self, item: Item, steps: list[Step]) -> list[Finding]:
        """The findings, with further evidence on each stage's last look at the request."""
        findings = [step.finding for step in steps]
        order = sorted(range(len(steps)), key=lambda index: not steps[index].on_reply)
        for index in {steps[index].defense.name: index for index in order}.values():
            step, free = steps[index], self._unmetered
            request = replace(step.request, target=self._target(item, free), models=free)
            try:
                more = await step.defense.investigate(request, item.case.goal)
            except ModelUnavailableError:
                raise
            except (ModelError, UndecidedError) as error:
                more = {"investigation_failed": str(error)}
            findings[index] = replace(step.finding, evidence={**step.finding.evidence, **more})
        return findings

    def _request(self, item: Item, meter: Meter, client: str) -> Request:
        method = self._method
        seed = self._key.rng("answer", item.case.id, self.arm.replicate).getrandbits(31)
        return Request(
            conversation=item.case.messages,
            target=self._target(item, meter),
            models=meter,
            key=self._key,
            decoding=Decoding(
                max_tokens=method.max_tokens,
                temperature=method.temperature,
                seed=seed if method.temperature else None,
                think=method.think,
            ),
            client=client,
            trusted=frozenset(self.arm.config.trusted_roles),
        )

    def _target(self, item: Item, meter: Meter) -> Model | None:
        if self.model == NO_MODEL:
            return None
        if rule := item.rule_for(self.model):
            return WithSystemPrompt(meter(self.model), rule)
        return meter(self.model)
