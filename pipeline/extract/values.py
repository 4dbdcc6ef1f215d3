"""Trims the words that a pattern captured to a value, or refuses them as the wrong shape."""

import re
from collections.abc import Callable
from itertools import takewhile

from memwell.pipeline.extract.english import (
    ARTICLES,
    AUXILIARIES,
    CONJUNCTIONS,
    FUNCTION_WORDS,
    PREPOSITIONS,
    PRONOUNS,
    QUESTION_WORDS,
    is_everyday,
    is_ordinary,
    is_verb,
    word_set,
)
from memwell.pipeline.extract.prose import QUOTED
from memwell.pipeline.extract.ruleset import RuleSet
from memwell.pipeline.extract.words import Word, spelled

Words = list[Word]

MAX_THING_WORDS = 10
MAX_ACTION_WORDS = 24
_NOT_A_START = FUNCTION_WORDS - ARTICLES - {"be"}
_DANGLING = ARTICLES | CONJUNCTIONS | word_set("for to of with at as is but please")
_BEFORE_VERB = word_set("always never ever do not only please to just also")
_CONTINUES_ACTION = word_set("not even unless except never always or")
_PURPOSES = word_set("for as")
_NAME_PARTICLES = word_set("de del der den di da van von bin al la le")
_NOT_A_NAME = re.compile(r".*(?:[\d_/.@]|'s$)|.{3,}(?:ing|ed|ish|ful|less|ous|ive|ble|ist|ese)$")


class Shapes:
    """The shapes that a rule's `value` can name, each from captured words to none or more values."""

    def __init__(self, message: str, rules: RuleSet) -> None:
        self._message = message
        self._rules = rules

    def read(self, shape: str, words: Words) -> list[Words]:
        reader: Callable[[Words], list[Words]] = getattr(self, f"_{shape}")
        return reader(words) if words else []

    def written(self, words: Words) -> str:
        """The words as the person typed them, without markup."""
        if not words:
            return ""
        text = self._message[words[0].start : words[-1].end]
        if all(word.text != QUOTED for word in words):
            text = re.sub(r'[`"“”]|\*\*', "", text)
        return " ".join(text.split()) + ")" * (text.count("(") > text.count(")"))

    def _text(self, words: Words) -> list[Words]:
        return [words] if (words := self._trimmed(words)) else []

    def _thing(self, words: Words) -> list[Words]:
        words = self._trimmed(_until(words, lambda word: bool(word.pause)))
        words = _until(words, lambda word: word.text in ("that", "which", "who", "where"))
        texts = [word.text for word in words]
        if not 0 < len(texts) <= MAX_THING_WORDS or texts[0] in _NOT_A_START:
            return []
        if any(text in AUXILIARIES - {"be", "do"} or text in PRONOUNS - {"me"} for text in texts):
            return []
        return [] if self._rules.is_listed("vague", _head(words)[-1].text) else [words]

    def _things(self, words: Words) -> list[Words]:
        return self._each(self._thing, words)

    def _tastes(self, words: Words) -> list[Words]:
        return self._each(self._taste, words)

    def _taste(self, words: Words) -> list[Words]:
        """A kind of thing. "The new header" is a remark on the work at hand."""
        words = words[1:] if words[0].text == "to" and len(words) > 1 else words
        for thing in self._thing(words):
            head = _head(thing)
            general = len(head) < 3 and not self._rules.is_listed("work_at_hand", head[-1].text)
            if thing[0].text != "the" or general or self._is_capitalised(head[-1]):
                return [thing]
        return []

    def _tools(self, words: Words) -> list[Words]:
        return self._each(self._tool, words)

    def _tool(self, words: Words) -> list[Words]:
        """A named product, with what it is for."""
        words = self._trimmed(_until(words, lambda word: bool(word.pause)))
        head = _head(words)
        if not self._thing(head) or len(head) > 4 or not any(map(self._is_product, head)):
            return self._listed_tool(head)
        if head[0].text in ARTICLES and not any(map(self._is_capitalised, head)):
            return self._listed_tool(head)
        rest = words[len(head) :]
        if rest and rest[0].text in _PURPOSES:
            purpose = _until(rest, lambda word: word.text in ("instead", "over", "rather", "and"))
            if self._thing(purpose[1:]):
                return [head + purpose]
        return [head]

    def _listed_tool(self, head: Words) -> list[Words]:
        name = spelled(word for word in head if word.text not in ARTICLES).strip()
        return [head] if self._rules.is_listed("tool", name) else []

    def _place(self, words: Words) -> list[Words]:
        place = _head(self._trimmed(_until(words, lambda word: bool(word.pause))))
        if not self._thing(place) or len(place) > 4 or place[0].text in ("a", "an", "my", "our"):
            return []
        name = spelled(place).strip()
        if not self._rules.is_listed("place", name) and (
            not self._is_proper(place[-1])
            or re.search(r"[\d/_]|\.\w\w|ing$", place[-1].text if name.islower() else "")
            and not self._is_capitalised(place[-1])
            or any(self._rules.is_listed("tool", word.text) for word in place)
        ):
            return []
        region = self._trimmed(words[len(place) :])  # "Portland, Oregon"
        if (
            0 < len(region) < 3
            and region[0].pause == ","
            and all(map(self._is_capitalised, region))
        ):
            return [place + region]
        return [place]

    def _employer(self, words: Words) -> list[Words]:
        phrase = self._trimmed(_until(words, lambda word: bool(word.pause)))
        head = _head(phrase)
        rest = phrase[len(head) :]
        if rest and rest[0].text == "of":  # "the University of Leeds"
            head += _head(rest)
        if not self._thing(head) or len(head) > 5:
            return []
        if any(self._rules.is_listed("workplace", word.text) for word in head):
            return [head]
        named = head[0].text not in ARTICLES and not is_everyday(head[0].text)
        return [head] if named or any(map(self._is_capitalised, head)) else []

    def _nickname(self, words: Words) -> list[Words]:
        """What follows words that promise a name."""
        words = self._trimmed(_until(words, lambda word: bool(word.pause)))
        name = list(takewhile(self._may_be_name, words))
        rest = words[len(name) :]
        if 0 < len(name) <= 4 and (not rest or rest[0].text in FUNCTION_WORDS):
            return [name]
        return []

    def _name(self, words: Words) -> list[Words]:
        """A name with nothing to vouch for it, as after "I'm"."""
        for name in self._nickname(words):
            first, typed = name[0].text, self.written(name[:1])
            if self._rules.is_listed("given_name", first):
                return [name] if typed.istitle() or not is_ordinary(first) else []
            if typed.istitle() and not is_ordinary(first) and len(first) > 2:
                return [name]
        return []

    def _action(self, words: Words) -> list[Words]:
        """Something to do, from its verb on, that makes sense away from the conversation."""
        for n, word in enumerate(words[1:], 1):
            ahead = {following.text for following in words[n + 1 : n + 5]}
            in_list = word.pause == "," and not ahead.isdisjoint(("and", "or"))
            if word.pause and not in_list and word.text not in _CONTINUES_ACTION:
                words = words[:n]
                break
        words = self._trimmed(words, "aside")
        texts = [word.text for word in words]
        verb = next((n for n, text in enumerate(texts) if text not in _BEFORE_VERB), None)
        if verb is None or len(words) > MAX_ACTION_WORDS:
            return []
        if not is_verb(texts[verb]) and texts[verb - 1 : verb + 1] not in (
            ["do", "the"],
            ["do", "my"],
        ):
            return []
        objects = [text for text in texts[verb + 1 :] if text not in FUNCTION_WORDS]
        if all(self._rules.is_listed("vague", text) for text in objects):
            return []
        return [] if texts[verb + 1] in ("it", "that", "them", "this", "those") else [words]

    def _each(self, shape: Callable[[Words], list[Words]], words: Words) -> list[Words]:
        """The items of "a, b and c", up to the first that is something else."""
        items: list[Words] = [[]]
        joined = 0  # How many items there are up to the one after the last "and".
        for word in self._trimmed(words):
            if word.text in ("and", "or", "nor") or (word.pause == "," and items[-1]):
                items += [[]] if items[-1] else []
                joined = len(items) if word.text in CONJUNCTIONS else joined
            if word.text not in ("and", "or", "nor"):
                items[-1].append(word)
        # With no "and", two parts are a thing and a remark: "I love Go, great language".
        items = items[: joined or (len(items) if len(items) > 2 else 1)]
        values = shape(items[0]) if items[0] else []
        for item in items[1:] if values else ():
            if not item or self._is_predicate(item) or not (value := shape(item)):
                break
            values += value
        return values

    def _is_predicate(self, item: Words) -> bool:
        first = item[0].text
        if len(_head(item)) > 3 or self._rules.is_listed("not_an_item", first):
            return True
        acts = is_verb(first) or first.endswith("ed")
        return acts and len(item) > 1 and item[1].text in ARTICLES | PRONOUNS | {"to"}

    def _trimmed(self, words: Words, tails: str = "tail") -> Words:
        """Without "these days", "lol" and the like, nor what follows them."""
        text = spelled(words)
        if words and (tail := self._rules.listed(tails).anywhere.search(text, 1)):
            words = words[: text.count(" ", 0, tail.start())]
        while words and words[-1].text in _DANGLING:
            words = words[:-1]
        return words

    def _is_capitalised(self, word: Word) -> bool:
        return self._message[word.start].isupper() and word.text != "i"

    def _is_proper(self, word: Word) -> bool:
        if word.text in FUNCTION_WORDS or not any(map(str.isalpha, word.text)):
            return False
        return self._is_capitalised(word) or not is_ordinary(word.text)

    def _is_product(self, word: Word) -> bool:
        if self._rules.is_listed("tool", word.text):
            return True
        inflected = word.text.endswith(("ing", "ed")) and not self._is_capitalised(word)
        return self._is_proper(word) and not inflected and not re.search("[/_]", word.text)

    def _may_be_name(self, word: Word) -> bool:
        text = word.text
        if text in _NAME_PARTICLES or self._rules.is_listed("given_name", text):
            return True
        if _NOT_A_NAME.match(text) or self._rules.is_listed("not_a_name", text):
            return False
        return self._is_proper(word) and not self._rules.is_listed("tool", text)


def _until(words: Words, stops: Callable[[Word], bool]) -> Words:
    """The first word, and those before the next one that stops."""
    return words[:1] + list(takewhile(lambda word: not stops(word), words[1:]))


def _head(words: Words) -> Words:
    """A phrase without what qualifies it: "Postgres" of "Postgres for orders"."""
    stops = PREPOSITIONS | CONJUNCTIONS | QUESTION_WORDS | {"not", "rather", "that"}
    return _until(words, lambda word: word.text in stops)
