"""Private keys, provider tokens and recovery phrases: secrets known by their own shape."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from keepwell.policies.safety.detector import START, Detector, Span
from keepwell.policies.safety.passwords import looks_generated

if TYPE_CHECKING:
    from mnemonic import Mnemonic

# Provider: (hints, pattern). Lengths are lower bounds, since providers lengthen their tokens.
_TOKENS = {
    "OpenAI, Anthropic, OpenRouter, DeepSeek": ("sk-", r"sk-[\w-]{20,}+"),
    "GitHub": ("ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_\w{20,}+(?:\.[\w-]{10,}+){0,2}"),
    "GitHub, fine-grained": ("github_pat_", r"github_pat_\w{20,}+"),
    "GitLab": ("glpat-|gldt-|glrt-|glptt-", r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}+(?:\.\w++){0,2}"),
    "Google API key": ("aiza", r"AIza[\w-]{30,}+"),
    "Google OAuth": ("ya29.|gocspx-|1//0", r"(?:ya29\.|GOCSPX-|1//0)[\w.-]{20,}+(?<!\.)"),
    "Slack": ("xox|xapp-", r"(?:xox[abeoprs]|xapp)-[\w-]{10,}+"),
    "Stripe": ("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_\w{10,}+"),
    "Hugging Face": ("hf_", r"hf_[A-Za-z\d]{30,}+"),
    "npm": ("npm_", r"npm_[A-Za-z\d]{30,}+"),
    "PyPI": ("pypi-", r"pypi-Ag[\w-]{30,}+"),
    "Docker Hub": ("dckr_", r"dckr_[po]at_[\w-]{20,}+"),
    "SendGrid": ("sg.", r"SG\.[\w-]{16,64}+\.[\w-]{16,}+"),
    "Shopify": ("shp", r"shp(?:at|ca|pa|ss)_\w{30,}+"),
    "DigitalOcean": ("_v1_", r"do[opr]_v1_\w{40,}+"),
    "Groq, xAI, Perplexity, Replicate": (
        "gsk_|xai-|pplx-|r8_",
        r"(?:gsk_|xai-|pplx-|r8_)[A-Za-z\d]{30,}+",
    ),
    "Supabase": ("sbp_|sb_secret_", r"(?:sbp|sb_secret)_[\w-]{20,}+"),
    "Linear, Notion, Databricks": ("lin_api_|ntn_|dapi", r"(?:lin_api_|ntn_|dapi)[A-Za-z\d]{30,}+"),
    "Atlassian": ("atatt", r"ATATT[\w=-]{30,}+"),
    "Vault, Tailscale": ("hvs.|tskey-", r"(?:hvs\.|tskey-)[\w-]{20,}+"),
    "Telegram": (":aa", r"\d{8,10}:AA[\w-]{30,}+"),
    "JSON Web Token": ("eyj", r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]++){0,3}"),
    "Slack and Discord webhooks": (
        "hooks.slack.com|/api/webhooks/",
        r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,}+)",
    ),
}
_KEY_LABEL = r"[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_SENTENCE_WORDS = frozenset({"the", "and", "for", "with", "are", "was", "should", "not", "your"})


def _is_real(match: re.Match[str]) -> bool:
    """Whether it is more than a slug such as `sk-your-api-key-goes-here` or a row of x's."""
    body = match[0][3:]
    worded = re.search(r"(?i)(?<![a-z\d])(?:your|here|example|placeholder)(?![a-z\d])", body)
    has_run = re.search(r"[A-Za-z\d]{16}|[a-z][A-Z\d]|\d{6}", body)
    return bool(has_run) and not worded and not re.search(r"(?i)x{10}", body)


def _is_generated(match: re.Match[str]) -> bool:
    return looks_generated(match["secret"])


CREDENTIALS = (
    # A key that was cut short has no END line: it stops at the last thing that looks like base64.
    Detector(
        "private_key",
        "private key",
        rf"-{{4,5}} ?BEGIN{_KEY_LABEL}(?:(?>(?:[^-]++|-(?!---))*)-{{4,5}} ?END{_KEY_LABEL}"
        r"|(?:(?:\s|\\[nr]){0,40}(?:[A-Za-z\d+/=]{16,}+"
        r"|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}+))+)",
    ),
    Detector("private_key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z\d]{50,}+"),
    Detector(
        "private_key",
        "private-lines",
        r"Private-Lines: \d{1,3}\s{1,2}(?P<secret>(?:\s{0,2}[A-Za-z\d+/=]{16,}+)+)",
    ),
    Detector("private_key", "prv", rf"{START}[xyzt]prv[A-Za-z\d]{{100,}}+"),
    Detector(
        "token", "akia|asia|abia|acca", rf"{START}A(?:KIA|SIA|BIA|CCA)[A-Z\d]{{16}}(?![A-Z\d])"
    ),
    *(
        Detector("token", hints, f"(?a){START}{pattern}", _is_real)
        for hints, pattern in _TOKENS.values()
    ),
    Detector(
        "token",
        "bearer",
        rf"(?ai){START}bearer[ \t]{{1,4}}(?P<secret>[\w.~+/=-]{{8,}}+)",
        _is_generated,
    ),
    Detector(
        "token",
        "authorization",
        r"(?ai)authorization[\"']?\s?[:=]\s?[\"']?(?:(?:basic|token|bot|apikey) )?"
        r"(?P<secret>[\w.~+/=-]{8,}+)",
        _is_generated,
    ),
    Detector(
        "token",
        "sig=|signature=|key=",
        r"(?ai)[?&](?:sig|(?:x-amz-|x-goog-)?signature|key)=(?P<secret>[\w%+/=-]{20,}+)",
        _is_generated,
    ),
    # Named as one, it goes even when it follows no wallet's word list.
    Detector(
        "recovery_phrase",
        "phrase|mnemonic|seed words|recovery words",
        r"(?i:(?:seed|recovery|backup|wallet|secret)[ _-](?:phrase|words)|mnemonic)"
        r"(?: is| are)?[\s\"'`:=]{1,6}(?P<secret>[a-z]{3,12}+(?:,? [a-z]{3,12}+){11,24})",
        lambda match: _SENTENCE_WORDS.isdisjoint(match["secret"].split()),
    ),
)

_SHORTEST_PHRASE = 12
_PHRASE_LENGTHS = (12, 15, 18, 21, 24)
_STRAY_WORDS = 3
"""The words around a phrase may be on the list too."""
# Words with nothing but spaces, commas or numbering between them.
_WORD = r"[A-Za-z]{3,8}+(?![A-Za-z])"
_WORD_RUN = rf"{START}{_WORD}(?:[\s,.\d)\"'-]{{1,8}}+{_WORD}){{{_SHORTEST_PHRASE - 1},}}"


def recovery_phrases(text: str) -> Iterator[Span]:
    """Runs of twelve or more words from the BIP-39 list that wallets draw on."""
    for candidate in re.finditer(_WORD_RUN, text):
        run: list[re.Match[str]] = []
        for word in re.finditer(r"[A-Za-z]+|$", candidate[0]):
            if word[0].lower() in _wallet_words():
                run.append(word)
                continue
            if _is_phrase([one[0].lower() for one in run]):
                yield candidate.start() + run[0].start(), candidate.start() + run[-1].end()
            run = []


def _is_phrase(words: list[str]) -> bool:
    """The list has everyday words, so a shopping list is told from a phrase by the checksum."""
    if len(words) > _PHRASE_LENGTHS[-1] + _STRAY_WORDS:
        return len(set(words)) >= _SHORTEST_PHRASE
    return any(
        _wallet().check(" ".join(words[start : start + length]))
        for length in _PHRASE_LENGTHS
        if length >= len(words) - _STRAY_WORDS
        for start in range(len(words) - length + 1)
    )


@cache
def _wallet() -> "Mnemonic":
    from mnemonic import Mnemonic

    return Mnemonic("english")


@cache
def _wallet_words() -> frozenset[str]:
    return frozenset(_wallet().wordlist)
