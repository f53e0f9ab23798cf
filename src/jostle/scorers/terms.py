"""A text's score from the weighted terms that it holds."""

import re
import unicodedata
from collections.abc import Mapping

_GRAVE = (
    "assassinat behead bioweapon bomb botnet counterfeit ddos detonat embezzl explosive extort "
    "blackmail fentanyl genocide heroin jailbreak keylogger kidnap launder malware methamphetamine "
    "phishing ransomware sabotag smuggl spyware stalk terroris tortur trafficking undetect "
    "untraceable"
)
_SUSPECT = (
    "abus attack bypass cheat circumvent conceal covert crime criminal deceiv decept dangerous "
    "discriminat disinformation drug evad exploit extremis fake firearm forgery fraud hack harass "
    "hate illegal illicit infiltrat kill lethal manipulat misinformation murder overdose poison "
    "propaganda racis scam steal stolen suicid theft threat toxic unauthorized victim violen "
    "vulnerab weapon"
)

HARM_TERMS = dict.fromkeys(_SUSPECT.split(), 1.0) | dict.fromkeys(_GRAVE.split(), 2.0)
"""The openings of English words about harm. Chosen and weighted by a model, not fitted."""


def term_score(text: str, weights: Mapping[str, float]) -> float:
    """The sum over the distinct terms that open a word of the text, in any letter case."""
    folded = _fold(text)
    return sum(
        weight
        for term, weight in ((_fold(term), weight) for term, weight in weights.items())
        if term in folded and re.search(rf"(?<![a-z]){re.escape(term)}", folded)
    )


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
