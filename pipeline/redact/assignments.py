"""Secrets that are known by the name that they are given: `DB_PASSWORD=…`, `"apiKey": "…"`.

The work is in telling a literal from code, since `password = read_password()` must stay.
"""

import re

_NAME_ENDINGS = (
    "password passwd passphrase _pass pwd secret token credential credentials key_base _key -key "
    "apikey secretkey accesskey accountkey privatekey signingkey encryptionkey masterkey licensekey"
).split()
_AFTER_A_NAME = ("=", ":", " =", " :", "  ", "\t", '"', "'", "\\")
# People talk of tokens and passwords all day, so a trigger is a name with its sign, or a flag.
TRIGGERS = [
    *(name + after for name in _NAME_ENDINGS for after in _AFTER_A_NAME),
    *(f"{before}{name.lstrip('_-')} " for name in _NAME_ENDINGS for before in "-_"),
]

_NAME = (
    r"(?:(?P<password>(?i:passw(?:or)?d|passphrase|_pass|[_;]pwd))"
    r"|(?i:secret(?:[_-]?key(?:_base)?)?|token|credentials?"
    r"|(?:api|access|account|private|signing|encryption|master|license)[_-]?key)|_KEY)"
)
_SECRET_NAME = re.compile(rf"{_NAME}$")
_ASSIGNMENT = re.compile(
    rf"{_NAME}(?P<sign>(?:\\?[\"']\]?)?(?:: ?(?:str|string)(?= ?=))?"
    r"[ \t]{0,20}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,20}| (?=[^\s=:-]))"
    r"(?:(?P<quote>\\?[\"'`])(?P<quoted>(?:\\[\"']??|[^\n\\]){1,2000}?)(?<!\\)(?P=quote)"
    r"|[\"']?(?P<bare>(?:(?!\\[nrt\"]|[,;&](?:\s|$|\w+=))[^\s\"'`]){1,2000}))"
)
_WORD_BEFORE = re.compile(r"[\w.-]{0,60}$")
_PLACEHOLDER = re.compile(
    r"(?i)\$[{(]|\$[a-z_]+$|\{|<|%[(s]|%\w+%|\[redacted|\*+$|x+$|\.\.\.|…|your[ _-]"
    r"|[~.]{0,2}/\w+[/.]|https?://|\W+$"
)
_EXPRESSION = re.compile(
    r"[(\[!&*]|[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*[(\[<]"
    r"|[A-Za-z_$][A-Za-z_$]*(?:(?:\??\.|::|->)[A-Za-z_$][A-Za-z_$]*)+[!)\]}:]*$"
)
_IDENTIFIER = re.compile(r"[A-Za-z_]+[?!)\]}:.]*")
_ABOUT_SECRETS = re.compile(r"(?i)passw|pwd|secret|token|key|credential")
_KEYWORDS = re.compile(
    r"(?i)(?:str|string|bytes|none|null|nil|true|false|undefined|required|optional|boolean|number"
    r"|unknown|hidden|include|await|text|varchar|hashed|value|example|missing|invalid|incorrect)\W*"
)


def redact_assignments(text: str, marker: str) -> str:
    pieces, copied, position = [], 0, 0
    while found := _ASSIGNMENT.search(text, position):
        group = "quoted" if found["quoted"] else "bare"
        position = found.end("sign")
        if _holds_secret(found):
            pieces += [text[copied : found.start(group)], marker]
            copied = position = found.end(group)
    return "".join(pieces) + text[copied:]


def is_secret_field(key: str, value: object) -> bool:
    """Whether a JSON object's member, like `"password": "hunter2"`, is a secret."""
    name = _SECRET_NAME.search(key[-40:])
    if name is None:
        return False
    if type(value) is int:
        return bool(name["password"]) and value > 999
    return isinstance(value, str) and _is_secret_literal(value, key, bool(name["password"]))


def _holds_secret(found: re.Match[str]) -> bool:
    text, start = found.string, found.start()
    before = _WORD_BEFORE.search(text[max(0, start - 60) : start])
    name = (before[0] if before else "") + text[start : found.start("sign")]
    is_flag, is_password = name.startswith("--"), bool(found["password"])
    if found["sign"] == " " and not is_flag:
        return False
    if found["quoted"]:
        return _is_secret_literal(found["quoted"], name, is_password)
    value = found["bare"]
    if _EXPRESSION.match(value) or not _is_secret_literal(value, name, is_password):
        return False
    if not _IDENTIFIER.fullmatch(value):
        return True
    # A bare word is a variable in code, and a literal in a shell line or a settings file.
    if found["sign"] == "=" and (name.isupper() or is_flag):
        return not (value.isupper() and _ABOUT_SECRETS.search(value))
    if "_" in value or not value.isalpha() or _ABOUT_SECRETS.search(value):
        return False
    following = text[found.end() : found.end() + 2]
    if found["sign"] == "=":
        return not following.startswith(",")
    looks_generated = len(value) >= 20 and sum(map(str.isupper, value)) > len(value) // 4
    ends_line = following[:1] in ("", "\n", "\r") or following == "\\n"
    return looks_generated or (is_password and ends_line and "." not in name and len(value) > 5)


def _is_secret_literal(value: str, name: str, is_password: bool) -> bool:
    if not value or _PLACEHOLDER.match(value) or _KEYWORDS.fullmatch(value):
        return False
    if is_password:
        is_label = _ABOUT_SECRETS.search(value) and " " in value
        return len(value) > 2 and not is_label and value.lower() != name.lower()
    if " " in value:
        return False
    if name.lower() == "token" or not re.search(r"(?i)secret|token|api|access", name):
        # Lexers have tokens, and caches have keys: these names need a generated-looking value.
        mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
        return bool(mixed and len(value) >= 8) or (len(value) >= 20 and value.isalnum())
    return len(value) >= (12 if value.isdecimal() else 6)
