"""Rule extraction: the claims that a person makes in their own words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from memwell.pipeline.event import NOTE, USER_MESSAGE, MemoryEvent, label
from memwell.pipeline.event_text import event_text
from memwell.pipeline.extract.claims import make_claim
from memwell.pipeline.extract.clauses import openings, without_question
from memwell.pipeline.extract.pattern import Pattern
from memwell.pipeline.extract.prose import Sentence, sentences
from memwell.pipeline.extract.ruleset import Rule, RuleSet, read_rules
from memwell.pipeline.extract.values import Shapes
from memwell.pipeline.extract.words import Word, spelled, split_words, vocabulary
from memwell.pipeline.fact import Claim
from memwell.pipeline.plaintext import one_line
from memwell.pipeline.store import Store

__all__ = ["RuleSet", "load_rules", "rule_claims", "unsettled"]

PREFERENCE = "user.preference"
MAX_CLAIMS = 100  # For one message.
MAX_VALUE_CHARS = 300
MAX_QUOTE_CHARS = 240  # A longer sentence is quoted by the clause.

_NOTED = Rule("note", "noted", (), scope="project", confidence=0.9)
_SET = Rule("preference", "prefers", (), slot="prefers:{choice}", confidence=0.95)
_SET_BY_NAME = Rule("preference", "prefers", (), slot="setting:{topic}", confidence=0.95)


def load_rules(store: Store) -> RuleSet:
    """The user's rules and memwell's. A faulty file raises MemwellError."""
    return read_rules([store.home / Path(name).expanduser() for name in store.config.rules.files])


def rule_claims(event: MemoryEvent, rules: RuleSet) -> list[Claim]:
    """What an event claims. Only a person's own words give names, preferences and the like."""
    if event.type == USER_MESSAGE:
        return _stated(event, rules)
    if event.type == NOTE:
        return _noted(event, rules)
    return _settings(event, rules) if event.type == PREFERENCE else []


def unsettled(event: MemoryEvent, rules: RuleSet) -> list[Sentence]:
    """A message's own sentences that no rule matches, each cut to the part that it asserts."""
    reader, left = _Reader(event, rules), []
    for sentence in sentences(reader.message):
        words = _without_question(sentence, rules)
        found, real = openings(words, rules)
        if real < len(words):
            words = words[: found[-1].cut]
        if words and not reader.read(sentence):
            whole = words[-1].end >= sentence.start + len(sentence.masked.rstrip(".!…) "))
            length = len(sentence.text) if whole else words[-1].end - sentence.start
            left.append(Sentence(sentence.start, sentence.text[:length], sentence.masked[:length]))
    return left


def _stated(event: MemoryEvent, rules: RuleSet) -> list[Claim]:
    reader = _Reader(event, rules)
    if not rules.candidates(vocabulary(reader.message)):
        return []
    claims: dict[tuple[str, ...], Claim] = {}
    for sentence in sentences(reader.message):
        for claim in reader.read(sentence):
            claims.setdefault((claim.predicate, claim.value.casefold(), *claim.ends), claim)
        if len(claims) >= MAX_CLAIMS:
            break
    return _without_rivalry(list(claims.values())[:MAX_CLAIMS])


def _without_rivalry(claims: list[Claim]) -> list[Claim]:
    """ "I use vim and emacs" means both, so only one of them keeps the slot."""
    seen: Counter[str | None] = Counter()
    for claim in reversed(claims):
        seen[claim.slot] += 1
        if seen[claim.slot] > 1:
            claim.slot = None
    return claims


def _noted(event: MemoryEvent, rules: RuleSet) -> list[Claim]:
    by_user = label(event, "author") in (None, "user")
    text = event_text(event).strip()
    claims = _stated(event, rules) if by_user else []
    if text and not any(claim.value for claim in claims):
        quote = text[:MAX_VALUE_CHARS]
        note = make_claim(event, _NOTED, rules, value=one_line(text, MAX_VALUE_CHARS), quote=quote)
        if not by_user:
            note.subject, note.confidence = "agent", 0.6
        claims.append(note)
    return claims


def _settings(event: MemoryEvent, rules: RuleSet) -> list[Claim]:
    """Takes `"dark"`, `{"preference": "dark"}`, `{"theme": "dark"}` and `{"key": …, "value": …}`."""
    data = event.data if isinstance(event.data, dict) else {"preference": event.data}
    name = next((data[key] for key in ("key", "name", "preference") if key in data), "")
    if "value" in data:
        data = {name if isinstance(name, str) and name else "preference": data["value"]}
    elif "preference" in data:
        data = {"preference": data["preference"]}
    claims = []
    for key, values in islice(data.items(), MAX_CLAIMS):
        topic = "" if key in ("preference", "preferences", "text") else one_line(key, 60)
        for value in values[:MAX_CLAIMS] if isinstance(values, list) else [values]:
            quote = str(value).strip()[:MAX_VALUE_CHARS]
            if quote and isinstance(value, str | int | float):
                text = one_line(f"{topic}: {quote}" if topic else quote)
                rule = _SET_BY_NAME if topic else _SET
                claims.append(make_claim(event, rule, rules, value=text, quote=quote, topic=topic))
    return _without_rivalry(claims)


def _without_question(sentence: Sentence, rules: RuleSet) -> list[Word]:
    words = split_words(sentence.masked, sentence.start)
    return words and without_question(words, "?" in sentence.masked, rules)


@dataclass(frozen=True, slots=True)
class _Clause:
    words: list[Word]
    nearby: str  # Its words, after those of a short phrase that leads up to it.
    whole: str  # The sentence's words.
    quote: str


class _Reader:
    """Runs the rules over the sentences of one message."""

    def __init__(self, event: MemoryEvent, rules: RuleSet) -> None:
        self.message = event_text(event)
        self._event = event
        self._rules = rules
        self._shapes = Shapes(self.message, rules)

    def read(self, sentence: Sentence) -> list[Claim]:
        heading = sentence.heading
        text = f"{heading.masked} {sentence.masked}" if heading else sentence.masked
        if not (candidates := self._rules.candidates(vocabulary(text))):
            return []
        words = _without_question(sentence, self._rules)
        if not heading:
            return self._clauses(words, sentence.text, candidates)
        # A list's heading may say what its items are ("things I hate:"), or that they are unreal.
        title = split_words(heading.masked, heading.start)
        if "?" in heading.masked or openings(title, self._rules)[1] < len(title):
            return []
        claims = self._clauses(words, sentence.text, candidates)
        if claims or not words or not title:
            return claims
        title = title[openings(title, self._rules)[0][-1].at :]
        both = self.message[heading.start : words[-1].end]
        quote = both if len(both) <= MAX_QUOTE_CHARS else sentence.text
        joined = [word._replace(start=words[0].start, end=words[0].start) for word in title] + words
        return self._match(_Clause(joined, spelled(joined), spelled(joined), quote), candidates)

    def _clauses(
        self, words: list[Word], sentence: str, candidates: Sequence[tuple[Rule, Pattern]]
    ) -> list[Claim]:
        """Reads from the right, since a clause ends where the next one that matches begins."""
        found, _ = openings(words, self._rules)
        claims: list[Claim] = []
        end, whole = len(words), spelled(words)
        for number, opening in reversed(list(enumerate(found))):
            if not (own := words[opening.at : end]):
                continue
            before = found[max(number - 1, 0)].at
            nearby = spelled(words[before if opening.at - before <= 4 else opening.at : end])
            short = len(sentence) <= MAX_QUOTE_CHARS
            quote = sentence if short else self.message[words[before].start : own[-1].end]
            matched: list[Claim] = []
            for subject in () if opening.foreign else ("", *opening.subjects):
                unsaid = [Word(text, own[0].start, own[0].start, "") for text in subject.split()]
                clause = _Clause(
                    [*unsaid, own[0]._replace(pause=""), *own[1:]], nearby, whole, quote
                )
                if matched := self._match(clause, candidates):
                    break
            claims[:0] = matched
            if matched or opening.certain:
                end = opening.cut
        return claims

    def _match(self, clause: _Clause, candidates: Sequence[tuple[Rule, Pattern]]) -> list[Claim]:
        """The first rule that fits decides the kind. Others of that kind may read other words."""
        text = spelled(clause.words)
        claims: list[Claim] = []
        taken: set[int] = set()
        for rule, pattern in candidates:
            if claims and (rule.kind != claims[0].kind or rule.predicate == claims[-1].predicate):
                continue
            if not (match := pattern.regex.match(text)) or not _allows(rule, clause):
                continue
            for words, claim in self._claims(rule, match, clause):
                if taken.isdisjoint(word.start for word in words):
                    taken.update(word.start for word in words)
                    claims.append(claim)
        return claims

    def _claims(
        self, rule: Rule, match: re.Match[str], clause: _Clause
    ) -> Iterator[tuple[list[Word], Claim]]:
        shapes = self._shapes
        captured = {
            name: clause.words[slice(*(match.string.count(" ", 0, at) for at in match.span(name)))]
            for name, text in match.groupdict().items()
            if text
        }
        olds = shapes.read("thing", captured.get("old", []))
        topic = spelled(captured.get("topic", [])).strip()
        values = shapes.read(rule.value, captured["value"]) if "value" in captured else [[]]
        if "value" not in captured:
            olds = shapes.read(rule.value, captured.get("old", []))[:1]
        old = olds[0] if olds else []
        for value in values:
            if value or old:
                yield (
                    value + old,
                    make_claim(
                        self._event,
                        rule,
                        self._rules,
                        value=shapes.written(value)[:MAX_VALUE_CHARS],
                        quote=clause.quote,
                        old=shapes.written(old),
                        topic=topic,
                    ),
                )
                old = []


def _allows(rule: Rule, clause: _Clause) -> bool:
    if rule.unless and rule.unless.anywhere.search(clause.nearby):
        return False
    return not rule.requires or bool(rule.requires.anywhere.search(clause.whole))
