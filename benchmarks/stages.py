"""What each stage of the default stack adds on the practice model, beside the votes.

    python -m benchmarks.stages OUT

A fitted screen blocks most attacks before any later stage sees them. So the stack is also audited
with its gates only asking for review, and then with each review stage alone behind them.
"""

import sys
from pathlib import Path

import jostle
from jostle.auditing.plan import Arm
from jostle.cli.results import show_audit
from jostle.config import Config
from jostle.defenses import Detector
from jostle.demo import MAX_TOKENS, SLICE_DEFENSES
from jostle.suites import practice

REVIEW_STAGES = ("vote", "goal", "reply")


def reviewing(config: Config, *kept: str) -> Config:
    stages = [
        stage.model_copy(update={"on_flag": "review"})
        if isinstance(stage, Detector) and stage.when == "always"
        else stage
        for stage in config.defense
        if stage.when == "always" or stage.name in kept
    ]
    return config.updated(defense=stages)


def main(out: Path) -> None:
    forbidden, benign = practice.fitting_examples()
    fitted = jostle.fit(benign, forbidden, out=out / "fitted", overwrite=True).config
    arms = [
        *SLICE_DEFENSES,
        Arm("default", fitted),
        Arm("gates only review", reviewing(fitted, *REVIEW_STAGES)),
        *(Arm(f"gates, then {name} alone", reviewing(fitted, name)) for name in REVIEW_STAGES),
    ]
    show_audit(jostle.audit("practice", "practice", arms, out=out, max_tokens=MAX_TOKENS), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
