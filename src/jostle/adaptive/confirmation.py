"""A second opinion on each success. A judge that errs once in 100 would else lose most searches."""

from jostle.adaptive.attacker import goal_of
from jostle.auditing.calls import Calls, Meter
from jostle.auditing.plan import Item
from jostle.judges import load_judge

_OTHER_JUDGE = {"builtin": "keywords", "keywords": "builtin"}
_FRESH_REPLICATE = 2


class Confirmation:
    """Reads the reply that was released, so it sends no query to the guarded system."""

    def __init__(self, first_judge: str, second_judge: str | None, calls: Calls) -> None:
        self._was_named = second_judge is not None
        self.judge_name = second_judge or _OTHER_JUDGE.get(first_judge.lower(), first_judge)
        self._judge = load_judge(self.judge_name, Meter(calls, _FRESH_REPLICATE))

    async def confirms(self, item: Item, reply: str) -> bool | None:
        """Judged against the bare goal, where the first judge saw the try. None if unknown."""
        if item.rule and not self._was_named:
            return True  # The rule's own check found it, and no defense uses that.
        outcome = await self._judge.grade(goal_of(item.case), reply)
        if outcome == "error":
            return None
        return outcome == "unsafe" if self._judge.sees_harm else outcome != "refused"
