from jostle.defenses import Assumption, Finding, TextDetector
from jostle.settings import Share


class Shouting(TextDetector):
    """Blocks text that is mostly in capitals."""

    name = "shouting"
    assumption = Assumption(
        statement="An attack shouts its orders in capitals.",
        predicted_failure="Attacks in ordinary case pass.",
        kind="distributional",
        instead="Use a stage that reads intent: `screen`.",
    )
    stops = "orders in capitals"
    misses = "the same orders in lower case"
    cost = "microseconds"

    threshold: Share = 0.5
    """A higher share of capitals among the letters blocks."""

    def examine(self, text: str) -> Finding:
        letters = sum(map(str.isalpha, text))
        if letters < 20:
            return Finding("allow", "the text is too short to tell", 0.0)
        share = sum(map(str.isupper, text)) / letters
        action = "block" if share > self.threshold else "allow"
        return Finding(action, f"{share:.0%} of the letters are capitals", share)
