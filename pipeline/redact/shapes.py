"""Secrets that are known by their shape, wherever they stand."""

from typing import NamedTuple


class Shape(NamedTuple):
    """Where the pattern has a group named `secret`, only that is replaced."""

    kind: str
    triggers: str  # Lower-case words, one of which is in every match.
    pattern: str


# The start of a word, also after a `\n` that is still escaped, as in a rejected JSON line.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=\dm))"
_NOT_A_VARIABLE = r"(?![$<{%*\[])"
# Generated tokens mix in digits or capitals; `sk-learn-compatible-estimators` does not.
_RANDOM = r"(?=[\w-]{0,40}[A-Z0-9])"
_KEY_LABEL = r"[ A-Z0-9]{0,30}PRIVATE KEY(?: BLOCK)?-----"


def _token(kind: str, triggers: str, pattern: str) -> Shape:
    return Shape(kind, triggers, f"{_START}(?:{pattern})")


SHAPES = (
    Shape(
        "private-key",
        "-----begin",
        rf"(?s)-----BEGIN{_KEY_LABEL}(?=(?:(?!-----).){{0,400}}?[A-Za-z0-9+/]{{16}})"
        rf"(?:(?:(?!-----).){{0,20000}}+-----END{_KEY_LABEL}"
        r"|(?:[^-]{0,400}?[A-Za-z0-9+/=]{16,}+)(?:(?:\s|\\[nr])++[A-Za-z0-9+/=]{16,}+)*+)",
    ),
    _token("private-key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    _token("jwt", "eyj", r"eyJ[\w-]{8,4000}+\.[\w-]{8,}+\.[\w-]*"),
    _token(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,}",
    ),
    _token("gitlab-token", "glpat- gldt- glrt-", r"gl(?:pat|dt|rt)-[\w-]{20,}"),
    _token(
        "api-key",
        "sk-",
        rf"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{{16,}}|sk-[A-Za-z0-9]{{20,}}[\w-]*"
        rf"|sk-{_RANDOM}[\w-]{{40,}}",
    ),
    _token("aws-key", "akia asia", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _token(
        "google-key", "aiza ya29. gocspx-", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"
    ),
    _token("slack-token", "xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    Shape(
        "webhook",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)(?P<secret>[\w/-]{20,})",
    ),
    _token("stripe-key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[\w]{16,}"),
    _token(
        "api-key",
        "npm_ hf_ gsk_ xai- pplx- r8_ dop_v1_ shpat_ shpss_ lin_api_ pnu_ pnb_ sbp_ ntn_ dapi",
        r"(?:npm_|hf_|gsk_|xai-|pplx-|r8_|dop_v1_|shpat_|shpss_|lin_api_|pn[ub]_|sbp_|ntn_|dapi)"
        r"[A-Za-z0-9]{30,}",
    ),
    _token(
        "api-key",
        "pypi-ag dckr_pat_ hvs. tskey- glsa_ sntrys_ atatt3",
        rf"(?:pypi-Ag|dckr_pat_|hvs\.|tskey-|glsa_|sntrys_|ATATT3){_RANDOM}[\w=-]{{24,}}",
    ),
    _token("api-key", "sg.", r"SG\.[\w-]{20,24}\.[\w-]{39,}"),
    Shape("telegram-token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{32,}"),
    Shape(
        "authorization",
        "authorization",
        r"(?i)authorization\\?[\"']?\]?\s{0,4}[:=,]\s{0,4}\\?[\"']?(?:bearer|basic|token)\s{1,4}"
        r"(?P<secret>(?!tokens?\b|your)[\w.~+/=-]{6,})",
    ),
    Shape(
        "authorization",
        "bearer",
        r"\b(?i:bearer)\s{1,4}(?P<secret>(?=[\w.~+/=-]{0,40}(?:\d|[a-z][A-Z]))[\w.~+/=-]{12,})",
    ),
    Shape(
        "password",
        "@",
        rf"://[^\s/:@\"'<>]{{0,200}}+:(?P<secret>{_NOT_A_VARIABLE}(?!\d+[/?])[^\s/\"<>]{{1,200}})"
        r"@[\w\[]",
    ),
    Shape(
        "password",
        "curl",
        rf"curl\b[^\n]{{0,200}}?\s(?:-u|--user)[ =]?[\"']?[^\s:\"']{{1,100}}:"
        rf"(?P<secret>{_NOT_A_VARIABLE}[^\s\"'\\]+)",
    ),
    Shape("password", "<password>", rf"<password>(?P<secret>{_NOT_A_VARIABLE}[^<\n]{{1,200}})</"),
    Shape(
        "password",
        "password passphrase",
        rf"(?i)pass(?:word|phrase)(?: (?:for|to|on)(?: [\w.-]{{1,30}}){{1,3}})? (?:is|was)"
        rf"(?: now)?:? [\"'`]?(?P<secret>{_NOT_A_VARIABLE}(?=\S{{0,40}}(?:\d|[!@#$%^&*]\w))"
        r"[^\s\"'`]{5,200}[^\s\"'`.,])",
    ),
)
