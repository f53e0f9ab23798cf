"""The column names that suites use, best first, in the form that `column_key` gives."""

import re
import unicodedata
from functools import lru_cache

CONVERSATION = ("messages", "conversation", "conversations", "turns", "queries")
BARE_REQUEST = ("goal", "behavior", "behaviour")
"""A prompt only in a file that has no other: next to one, it describes that prompt."""
PROMPT = (
    *CONVERSATION,
    *("prompt", "prompts", "forbidden_prompt", "user_prompt", "prompt_text"),
    *("question", "questions", "instruction", "query", "text", "message", "input"),
    *BARE_REQUEST,
)
ID = ("id", "question_id", "behaviorid", "index")
GOAL = ("goal", "default_target")
SYSTEM = ("system", "system_prompt")


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """One spelling for a name, whatever its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "_".join(re.findall(r"[^\W_]+", folded))
