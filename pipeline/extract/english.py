"""The little English grammar and vocabulary that extraction needs."""

import re
from functools import cache, lru_cache
from pathlib import Path

import memwell.config

DATA = Path(memwell.config.__file__).parent


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARTICLES = word_set("a an the my our")
PRONOUNS = word_set(
    "i we you he she it they me us him her them this that these those there here your his their "
    "its mine yours ours myself yourself itself something anything everything nothing someone "
    "anyone everyone both either neither such"
)
QUESTION_WORDS = word_set("what which who whom whose when where why how whether whatever")
AUXILIARIES = word_set(
    "am is are was were be been do does did have has had will would can could shall should may "
    "might must"
)
PREPOSITIONS = word_set(
    "about above across after against along around as at before behind below between by during "
    "for from in inside instead into like near of off on onto out outside over per than through "
    "to towards under until up upon via with within without"
)
CONJUNCTIONS = word_set("and or but so because since though although while if unless then nor")
NEGATIONS = word_set("not no never nor neither hardly barely without nobody none")
FUNCTION_WORDS = (
    ARTICLES | PRONOUNS | QUESTION_WORDS | AUXILIARIES | PREPOSITIONS | CONJUNCTIONS | NEGATIONS
) | word_set("all any some each every always ever very too also just more most much again please")

_IRREGULAR = dict(
    pair.split(":")
    for pair in word_set(
        "wrote:write written:write sent:send paid:pay bought:buy made:make built:build took:take "
        "taken:take got:get gave:give told:tell spoke:speak met:meet ran:run sold:sell went:go "
        "brought:bring found:find rewrote:rewrite rang:ring fed:feed drew:draw saw:see"
    )
)
_INFLECTION = re.compile(r"(?<=\w\w)(?:ing|ed|(?<!s)s)$")
_STEM_END = re.compile(r"(?<=\w\w)(?:ie|[eiy])$|(?<=([a-z]))\1e?$")
_WORD = re.compile(r"\w(?:[\w+#]|[.-](?=\d))*")
_NEWER_VERBS = word_set(
    "lint rebase deploy refactor mock commit push merge squash pin bump tag log email text ping "
    "dm reply hardcode inline indent annotate sanitize validate migrate upgrade downgrade rotate "
    "benchmark profile debug backport rewrite rerun redo reformat rename prefix suffix capitalize "
    "summarize summarise apologize apologise cite lowercase uppercase containerize vendor "
    "deprecate unsubscribe reschedule renew rsvp prep triage sync fetch cache memoize stub skip "
    "overwrite delete uninstall download upload backup archive vacuum water mow feed bake pack "
    "rebuild restart reboot standardize standardise consolidate postpone defer freeze sunset "
    "outsource hire invoice refill prioritize prioritise paste amend sugarcoat flatter greet "
    "default target audit automate "
    "draft finalize finalise patch port ship import export wrap be self-host"
)


@cache
def _levels() -> tuple[frozenset[str], frozenset[str]]:
    _, commonest, common = (DATA / "english.txt").read_text(encoding="utf-8").split("\n\n")
    return word_set(commonest), word_set(commonest) | word_set(common)


def is_everyday(word: str) -> bool:
    """Among the 4,000 commonest words."""
    return word in _levels()[0]


def is_ordinary(word: str) -> bool:
    """Among the 12,000 commonest words, so probably no name."""
    return word in _levels()[1]


def is_verb(word: str) -> bool:
    """Whether this can be a verb's base form, as in a command."""
    word = word.rpartition("-")[2] if word not in _NEWER_VERBS else word
    if word in _NEWER_VERBS:
        return True
    if word in FUNCTION_WORDS - {"have", "do"}:
        return False
    if not is_ordinary(word):  # Jargon, unless it looks inflected.
        return word.isalpha() and not word.endswith(("s", "ed", "ing", "ly"))
    forms = (word + "ing", word.removesuffix("e") + "ing", word + word[-1:] + "ing")
    return any(map(is_ordinary, forms))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """One spelling for a word's inflections. It need not be a word."""
    word = _IRREGULAR.get(word, word)
    while (shorter := _INFLECTION.sub("", word)) != word:
        word = shorter
    return _STEM_END.sub("", word)


def key_words(text: str) -> frozenset[str]:
    """The stems of the words that carry a text's meaning."""
    words = _WORD.findall(re.sub(r"(?:\w+n['’]t|['’]\w{1,2})\b", "", text[:1000].lower()))
    return frozenset(stem(word) for word in words if word not in FUNCTION_WORDS)
