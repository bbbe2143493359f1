"""Secrets known only by what they are called: in prose, assignments, flags and URLs."""

import re

from keepwell.policies.safety.detector import START, Check, Detector

PASSWORD_WORDS = (
    "password|passwort|passphrase|passcode|passwd|kennwort|contraseña|contrasena|mot de passe"
    "|senha|wachtwoord|hasło|lösenord|şifre|parola|пароль|密码|密碼|パスワード|비밀번호"
    "|كلمة المرور|كلمة السر|पासवर्ड"
)
_PASSWORD_HINTS = PASSWORD_WORDS + "|pass|pw"
_PASSWORD = rf"(?i:(?:{PASSWORD_WORDS})(?:[mn]|niz)?|{START}(?:pwd?|(?<=[_.])pass))"
_TOKEN_HINTS = "key|token|secret|credential"
_TOKEN = (
    r"(?i:(?:api|access|secret|auth|account|app|client|license|licence|encryption|signing|master"
    r"|role|subscription)[ _-]?key|(?-i:_KEY(?:_BASE)?)|token|secret|credentials?)"
)

_QUOTED = r"(?P<quote>[\"'`])(?P<secret>(?:\\.|(?!(?P=quote))[^\n\\]){1,500})(?P=quote)"
# Up to the next space, less the punctuation that closes a sentence, or up to a next `&name=`.
_BARE = (
    r"(?P<secret>(?![\"'`])(?>(?:(?![;&][A-Za-z_]{2,30}=)"
    r"(?:[^\s\0.,;\"'`)、。]|[.,;\"'`)](?=[^\s\0.,;\"'`)}\]\u3040-\u9fff])))+))"
)
_ASSIGN = (
    r"(?:\\?[\"'`]|\*\*)?\]?(?:: ?str(?:ing)?)?[ \t]{0,20}+(?:=>|:=|[:=](?![:=]))\**[ \t]{0,20}+"
)
_IS = (
    r"(?: (?i:for|to|of|on|at|in|de|du|del|do|da|für|от)(?: [^\s:]{1,40}+){1,8}?)??"
    r"(?:(?:'s| (?i:is|was|will be|est|es|ist|lautet|é|è|هي|-|->|→))"
    r"(?: (?i:now|still|just|currently|actually|set to|changed to|reset to))?(?::\s{0,2}| {1,3})"
    r"| ?[是为は는] ?|: )"
)
# But not before an attribute, as in `<Password Type="text">`.
_SPACE = r" (?![\w:]{1,30}+=[\"'])"
_CHANGED = r"(?i:set|reset|changed?|updated?)(?: \S{1,30}+){0,3}? "
# The end of a name such as PASSWORD_PROD.
_VARIANT = r"_[A-Za-z\d]{1,12}+"
_PRIVATE_KEY = rf"(?i:private[ _-]?key)(?:{_ASSIGN}|{_IS})"
_PASSWORD_FLAGS = (
    r"(?:sshpass -p ?|(?:mysql|mysqldump|mariadb) [^\n]{0,300}?(?<= )-p"
    r"|docker login [^\n]{0,300}?(?<= )-p |redis-cli [^\n]{0,300}?(?<= )-a )"
)

# Stands for a secret: a variable, a template, a path or a blank to fill in.
_STAND_IN = re.compile(
    r"\$[{(]|\$\w+\[|\$[A-Z_]+$|\$[a-z_]+$|\$\d$|%\w+%$|%\(?\w*\)?s$|[#$]?\{|<.*>|\[.*\]|\(|~?/|\./|\w+://"
    r"|(?i:(?:\w{1,8}[_-]){0,3}(?:x{3,}|\*{3,}|•+|\.{3}|…)$|(?:your|example|placeholder|dummy)"
    r"(?:[ _-]|[a-z]*$)|.*[ _-]here$|change[_-]?(?:me|this)$)"
)
_CODE = re.compile(
    r"[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[(\[<].*|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+!?"
    r"|(?:process|os|env|self|this|config|settings|secrets)\.\S+|[A-Z]+(?:_[A-Z]+\d?)+"
    r"|(?i:[a-z_-]*(?:password|passwd|pwd|secret|token|hash)[a-z_-]*)"
)
_ABOUT_PASSWORDS = re.compile(
    r"(?i)1password|(?:argon|pbkdf|sha|md|aes|base|utf|rsa|oauth|hs|rs)-?\d+[a-z-]*|[2m]fa"
    r"|\d{1,3}(?:[+-]\d{0,3})?(?:-?[a-z]{3,10})?|[a-z]+(?:[-/'][a-z]+)+"
)
# What is said about a password rather than being one: function words, qualities, types, vaults.
_ORDINARY_WORDS = """
    a an the in on at of to for from with by as and or but if not no never always also only
    too very so still now just that this these those it its my your his her our their what which
    where when how who there here is are was be been has have must should can will use same
    different one something anything nothing all any some none null nil undefined true false yes
    str string text int number bool boolean bytes varchar optional required empty blank set unset
    reset wrong right correct incorrect invalid valid weak strong long short secure insecure safe
    unsafe simple easy hard good bad fine ok okay new old unique random unknown secret private
    public plain plaintext sent kept lost known written hidden forgotten stolen shown given gone
    mandatory necessary important temporary default case complex present absent below above
    elsewhere somewhere inside under behind due out up down over less more better longer enough
    key password pass bitwarden lastpass keepass keepassxc dashlane keychain vault bcrypt scrypt
    minimum min maximum max enter create choose store hash make require change avoid implement
    dans en el la le un una une der die das im nicht muy trop"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_ORDINARY_ENDINGS = ("ed", "ing", "ly", "able", "ible", "ive", "less")
_CLAUSE_END = re.compile(r"[ \t]{0,3}(?:$|[\n\r.,;)\"'`]|(?:and|but|so|for|if|btw|now|-)\s)")
_LONGEST_JUDGED = 200


def looks_generated(value: str) -> bool:
    """Whether a value reads as a machine's key rather than a word, a name in code or a blank."""
    value = value[:_LONGEST_JUDGED]
    if len(value) < 8 or " " in value or _STAND_IN.match(value) or _CODE.fullmatch(value):
        return False
    if _ABOUT_PASSWORDS.fullmatch(value) or not value.isascii():
        return False
    mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    case_changes = len(re.findall(r"[a-z][A-Z]", value))
    return bool(mixed) or case_changes * 5 >= len(value) or (value.isalnum() and len(value) >= 32)


def _is_token(match: re.Match[str]) -> bool:
    return looks_generated(match["secret"])


def is_code(value: str) -> bool:
    return bool(_CODE.fullmatch(value))


def _is_literal(match: re.Match[str]) -> bool:
    return is_literal(match["secret"][:_LONGEST_JUDGED])


def is_literal(value: str) -> bool:
    """For a place where only a password can stand."""
    named = re.fullmatch(r"(?i)(?:my|db|user)?[ _-]?(?:password|passwd|pwd|pass)", value)
    return not (named or _STAND_IN.match(value) or value.lower() in _ORDINARY - {"secret"})


def _is_quoted_password(match: re.Match[str]) -> bool:
    # A form's label or message, such as "Password is required", is not a password.
    return _is_literal(match) and "password" not in match["secret"].lower().split()


def _is_unwordlike(match: re.Match[str]) -> bool:
    return is_unwordlike(match["secret"][:_LONGEST_JUDGED])


def is_unwordlike(value: str) -> bool:
    if len(value) < 4 or not is_literal(value):
        return False
    if _CODE.fullmatch(value) or _ABOUT_PASSWORDS.fullmatch(value):
        return False
    word = value.lstrip("*_").rstrip("*_!?:")
    return bool(re.search(r"[A-Za-z\d]", word) and re.search(r"[\d@#$%^&*+=_~!]", word))


def _is_bare_password(match: re.Match[str]) -> bool:
    """A plain word counts only if it ends its clause and doesn't describe the password."""
    if _is_unwordlike(match):
        return True
    value = match["secret"][:_LONGEST_JUDGED]
    if len(value) < 4 or not _is_literal(match) or _CODE.fullmatch(value):
        return False
    parts = re.findall(r"[^\W_]+", value.lower())
    if not parts or not value.isascii() or (len(parts) < 3 and any(map(is_ordinary, parts))):
        return False
    described = len(parts) < 3 and re.search(r"\d", value)
    return not described and bool(_CLAUSE_END.match(match.string, match.end()))


def is_ordinary(word: str, *, endings: bool = True) -> bool:
    return word in _ORDINARY or (endings and word.endswith(_ORDINARY_ENDINGS))


def _is_passphrase(match: re.Match[str]) -> bool:
    words = match["secret"].split()
    # Four words with no function word among them are not a description.
    plain = _ORDINARY.isdisjoint(words[1:]) and (len(words) > 3 or not is_ordinary(words[0]))
    return plain and bool(_CLAUSE_END.match(match.string, match.end()))


def _is_assigned_password(match: re.Match[str]) -> bool:
    # `NAME=value` with no spaces is a shell or connection string, where a plain word is a value.
    tight = match.string[match.start("secret") - 1] == "="
    value = match["secret"][:_LONGEST_JUDGED]
    return _is_bare_password(match) or (tight and _is_literal(match) and not _CODE.fullmatch(value))


def _is_flag_value(match: re.Match[str]) -> bool:
    value = match["secret"]
    return _is_literal(match) and not value.startswith("-") and value not in ("flag", "option")


def _named(type_: str, hints: str, lead: str, quoted: Check, bare: Check) -> tuple[Detector, ...]:
    return Detector(type_, hints, lead + _QUOTED, quoted), Detector(
        type_, hints, lead + _BARE, bare
    )


def _password(hints: str, lead: str, bare: Check) -> tuple[Detector, ...]:
    return _named("password", hints, lead, _is_quoted_password, bare)


NAMED_SECRETS = (
    Detector(
        "password",
        "://",
        r"://[^\s:/@]{0,100}+:(?!\d{1,5}[/?])"
        r"(?P<secret>[^\s\"<>@]{1,200}+(?:@[^\s\"<>@?,]{0,60}+){0,3})@",
        _is_literal,
    ),
    *_password(_PASSWORD_HINTS, _PASSWORD + _ASSIGN, _is_assigned_password),
    *_password(_PASSWORD_HINTS, _PASSWORD + _IS, _is_bare_password),
    *_password(
        "pass", rf"{START}{_CHANGED}{_PASSWORD}(?: \S{{1,30}}+){{0,3}}? to ", _is_bare_password
    ),
    *_password(
        "--pass|-password",
        r"-(?:-pass|password|-passwd|-passphrase|(?<= -)Password)[ =]",
        _is_flag_value,
    ),
    *_password("identified by", r"(?i:identified by) ", _is_unwordlike),
    *_password("sshpass|mysql|mariadb|docker login|redis-cli", _PASSWORD_FLAGS, _is_flag_value),
    *_named("password", _PASSWORD_HINTS, _PASSWORD + _SPACE, _is_unwordlike, _is_unwordlike),
    *_named("password", "pass", rf"{START}(?i:pass){_ASSIGN}", _is_unwordlike, _is_unwordlike),
    Detector(
        "password",
        "curl",
        rf"curl\b[^\n]{{0,600}}? (?:-u|--user) ?[\"']?[^\s:]{{1,100}}+:{_BARE}",
        _is_literal,
    ),
    *_password("pass", r"(?i:user(?:name)?:? \S{1,60}+ (?:and )?pass) ", _is_unwordlike),
    Detector(
        "password",
        "pass",
        rf"{_PASSWORD}(?: for(?: \S{{1,40}}+){{1,4}}?)? is:? "
        r"(?P<secret>[a-z]{2,20}+(?: [a-z]{2,20}+){2,7})",
        _is_passphrase,
    ),
    Detector(
        "password",
        "pass",
        r"(?<!\S)(?P<secret>\S{4,100}+) (?:is|as) (?:my|the|our|his|her|their|your)"
        rf"(?: \w{{1,20}}+){{0,2}}? {_PASSWORD}(?=[.,;!\n]| for | to |$)",
        _is_unwordlike,
    ),
    Detector(
        "password",
        "login|log in|creds|credentials",
        r"(?i:login|log in with|creds|credentials)(?: is| are|:)? [\w.@-]{1,60}+(?: / |[/:])"
        + _BARE,
        _is_unwordlike,
    ),
    *_named("password", "password_", rf"(?i:password){_VARIANT}{_ASSIGN}", _is_token, _is_token),
    *_named("private_key", "private", _PRIVATE_KEY, _is_token, _is_token),
    *_named("token", _TOKEN_HINTS, rf"{_TOKEN}(?:{_ASSIGN}|{_IS})", _is_token, _is_token),
    *_named("token", _TOKEN_HINTS, rf"{_TOKEN} (?=\S{{16}})", _is_token, _is_token),
)
