"""Which older facts a claim brings to an end, beyond those that share its slot."""

import re

from memwell.pipeline.extract.english import key_words
from memwell.pipeline.fact import Claim, Fact

_IN_USE = ("uses", "chose", "switched to", "prefers", "decided to", "instructs")
# The older predicates that each newer one can end. Any other ends only itself.
_ENDS = {
    "switched to": _IN_USE,
    "chose": _IN_USE,
    "dropped": _IN_USE,
    "decided against": _IN_USE,
    "dislikes": ("likes", "prefers"),
    "likes": ("likes", "prefers"),
}
_PROHIBITION = re.compile(r"(?:never|do not|don['’]?t|no|stop|avoid|quit)\b", re.IGNORECASE)
_ALTERNATIVE = re.compile(r"\b(?:over|instead of|rather than|not|than)\b.*", re.IGNORECASE)
_QUALIFIER = re.compile(r" (?:for|as|in|on|to|with) .*", re.IGNORECASE)
_EMPTY = key_words("use keep stick go stop avoid quit dont")


def is_ended(older: Claim | Fact, newer: Claim) -> bool:
    """Whether `newer.ends` names the older fact. If so, they have a key word in common."""
    if older.project != newer.project and None not in (older.project, newer.project):
        return False
    for_the_team = older.kind == "decision" and older.project is not None
    if older.subject != newer.subject and not for_the_team:
        return False
    if older.predicate not in _ENDS.get(newer.predicate, (newer.predicate,)):
        return False
    return any(_names(end, older, newer) for end in newer.ends)


def is_prohibition(instruction: str) -> bool:
    return bool(_PROHIBITION.match(instruction))


def _names(end: str, older: Claim | Fact, newer: Claim) -> bool:
    ended, held = key_words(end) - _EMPTY, key_words(_ALTERNATIVE.sub("", older.value)) - _EMPTY
    if not ended or not held:
        return False
    if older.kind == "task":  # "Sent the invoice to Acme" also settles "send the invoice".
        return ended <= held or (len(held) > 1 and held <= ended)
    if newer.predicate == "instructs":
        return ended == held and is_prohibition(older.value) != is_prohibition(end)
    if older.predicate == "instructs" and is_prohibition(older.value):
        return False
    if newer.kind == "preference":
        return ended == held
    # Dropping Redis ends "Redis 7 for the cache", but not "Grafana for Redis".
    return ended <= held and not ended.isdisjoint(key_words(_QUALIFIER.sub("", older.value)))
