"""Finds where in a sentence a statement can begin, and how much of the sentence is asserted."""

from dataclasses import dataclass

from memwell.pipeline.extract.english import (
    AUXILIARIES,
    NEGATIONS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    is_everyday,
    word_set,
)
from memwell.pipeline.extract.ruleset import RuleSet
from memwell.pipeline.extract.words import Word, spelled

_JOINERS = word_set("and but so because since though although plus")
_SUBJECTS = word_set("i we you he she they it there this that my our")
_OPENS_CLAUSE = _SUBJECTS | AUXILIARIES | word_set("please let which who what why how thanks")
_OPENS_ADVERBIAL = PREPOSITIONS | word_set("last yesterday today this these since when")
_EMBEDS = QUESTION_WORDS | AUXILIARIES | word_set("that think thought like before until time")
_PLANS = word_set("to will would should can must might could")


@dataclass(frozen=True, slots=True)
class Opening:
    """A place where a statement may begin."""

    at: int  # The index of its first word.
    cut: int  # Where the clause before it would end.
    certain: bool  # A new clause begins here, whether or not a rule matches it.
    subjects: tuple[str, ...] = ()  # What "…and live in Oslo" leaves unsaid.
    foreign: bool = False  # It continues a clause about someone or something else.


def without_question(words: list[Word], asks: bool, rules: RuleSet) -> list[Word]:
    """What comes before the question in "I'm vegan, what can I cook?"."""
    starts = [n for n in range(len(words)) if _follows_break(words, n)]
    if asks and rules.listed("tag_question").regex.fullmatch(spelled(words[starts[-1] :])):
        return []
    for n in starts:
        first, second = words[n].text, words[n + 1].text if n + 1 < len(words) else ""
        inverted = first in AUXILIARIES and second in PRONOUNS | {"anyone", "the", "my", "our"}
        if inverted or (first in QUESTION_WORDS and (asks or second in AUXILIARIES)):
            return words[:n]
    return words[: starts[-1]] if asks else words


def openings(words: list[Word], rules: RuleSet) -> tuple[list[Opening], int]:
    """The openings, and the index of the word from which all is supposed or reported."""
    text, position = spelled(words), 0
    lead_in, unreal = rules.listed("lead_in").regex, rules.listed("unreal").regex
    found: list[Opening] = []
    head = resume = 0  # The first word of the current clause, and the first after a lead-in.
    for n, word in enumerate(words):
        if n >= resume:
            opening = _opening(words, n, head, found[-1] if found else None, n == resume)
            aside = lead_in.match(text, position) if opening else None
            if opening:
                found.append(opening)
                head = n if opening.certain or head == n else head
            if aside:
                resume = n + aside[0].count(" ")
                head = resume if head == n else head
            elif unreal.match(text, position):
                return found, n
        position += len(word.text) + 1
    return found, len(words)


def _follows_break(words: list[Word], n: int) -> bool:
    return n == 0 or bool(words[n].pause) or words[n - 1].text in _JOINERS


def _opening(
    words: list[Word], n: int, head: int, last: Opening | None, after_lead_in: bool
) -> Opening | None:
    word, before = words[n], words[n - 1].text
    if last is None:
        return Opening(0, 0, True)
    if after_lead_in:
        certain = word.text in _OPENS_CLAUSE and bool(last.cut)
        return Opening(n, last.cut, certain, last.subjects, last.foreign and not certain)
    joiner = before if before in _JOINERS else ""
    if not (joiner or word.pause or _runs_on(words, n, last.at)):
        return None
    cut = n - bool(joiner)
    if word.text in _OPENS_CLAUSE:
        return Opening(n, cut, True, foreign=word.text in AUXILIARIES and _is_foreign(words, head))
    certain = joiner not in ("", "and", "plus") or word.pause == ";"
    subjects = _carried(words[head:cut], joiner) if joiner or word.text != "use" else ()
    return Opening(n, cut, certain, subjects, joiner in ("and", "but") and _is_foreign(words, head))


def _runs_on(words: list[Word], n: int, start: int) -> bool:
    """An "I" or "we" with no punctuation before it: "im Ana i live in Porto"."""
    before = words[n - 1].text
    if words[n].text not in ("i", "we") or before in _EMBEDS:
        return False
    return not is_everyday(before) or before == "now" or words[start].text in _OPENS_ADVERBIAL


def _is_foreign(words: list[Word], head: int) -> bool:
    return words[head].text in word_set("he she they it the this that there his her their my our")


def _carried(clause: list[Word], joiner: str) -> tuple[str, ...]:
    texts = [word.text for word in clause]
    if texts[:2] in (["my", "name"], ["call", "me"], ["name", "is"]) or texts[1:2] == ["here"]:
        return ("i", "i am")
    if not texts or texts[0] not in ("i", "we"):
        return ()
    if joiner != "but" and not _PLANS.isdisjoint(texts[1:3]):
        return ()  # "I need to install it and use nvm" is still the plan.
    if not NEGATIONS.isdisjoint(texts):
        return (texts[0],) if joiner else ()
    return ("i", "i am") if texts[0] == "i" else ("we",)
