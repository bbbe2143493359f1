"""Card, bank and national numbers. python-stdnum checks their digits."""

import re
from importlib import import_module

from keepwell.policies.safety.detector import END, START, Check, Detector

# Not a piece of a decimal, a UUID or a longer code.
_ALONE = rf"{START}(?<!\d\.)(?<![0-9a-f]{{4}}-)"
_ENDS = rf"{END}(?!-[0-9a-f]{{4}}|\.\d)"
_GAP = r"(?:[ \t\n.,_-]|[ \t]{2,3}|\r\n| - )"
# What may stand between the name of a number and the number: "for work is", '": "', " no. ".
_LINK = (
    r"(?:[ _-]?(?i:numbers?|num|no|nr|code)\.?)?"
    r"(?:(?: [^\W\d]{1,20}+){0,5}? (?i:is|was|to|est|es|ist|lautet|é|è))?"
    r"[\s\"'`*:=#(),是为は-]{0,8}+(?:'?s |now )?"
)

# Leading digits and lengths that the card networks issue.
_ISSUED = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|35|8[12])\d{14}|3[47]\d{13}|3[0689]\d{12}"
    r"|6\d{15}(?:\d{3})?|9792\d{12}"
)
_CARD_NAME = re.compile(
    r"(?<![a-z])(?:(?:credit|debit|master)?cards?(?:num(?:ber)?|no)?|visa|amex|american express"
    r"|maestro|cc|ccn|pan|tarjeta|carte|carta|cartão|(?:kredit)?karte(?:nnummer)?|kart\w{0,4})"
    r"(?![a-z])|карт|卡|カード|카드|بطاق|कार्ड"
)
_DATES = re.compile(r"\d{4}-\d\d-\d\d\b|(?:(?:19|20)\d\d\b\W{0,3}){4}")
_DAY = re.compile(
    r"(?:[a-z]+ | )?(?:(?:19|20)\d\d[.-][01]\d[.-][0-3]\d|[0-3]?\d[.-][0-3]?\d[.-](?:19|20)\d\d)"
)
_QUANTITY = re.compile(r"(?i)\b(?:balance|total|amount|goal|target|limit|minimum|timeout) is\b")
_OTHER_NAME = re.compile(
    r"(?<![a-z])(?:order|tracking|invoice|ticket|serial|imei|isbn|ean|sku|ref(?:erence)?|id"
    r"|booking|confirmation|transaction|phone|tel|timestamp|build|seed|commit)"
    r"(?:[ _]?(?:number|no|id|code))?(?: is| was)?[\s\"'.:=#]{0,5}$|\+$"
)


def _valid(module: str, number: str, **options: bool) -> bool:
    # Importing stdnum takes tens of milliseconds, so it waits for the first candidate.
    return bool(import_module(f"stdnum.{module}").is_valid(number, **options))


def _checked(module: str) -> Check:
    return lambda match: _valid(module, match["secret"]) and not _named_otherwise(match)


def _before(match: re.Match[str], width: int) -> str:
    start = match.start("secret")
    return match.string[max(0, start - width) : start].lower()


def _named_otherwise(match: re.Match[str]) -> bool:
    return _OTHER_NAME.search(_before(match, 30)) is not None


def _is_issued_card(match: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", match["secret"])
    return (
        bool(_ISSUED.fullmatch(digits)) and _valid("luhn", digits) and not _named_otherwise(match)
    )


def _is_called_a_card(match: re.Match[str]) -> bool:
    if _named_otherwise(match) or _DATES.match(match["secret"]):
        return False
    after = _after(match, 30)
    return bool(_CARD_NAME.search(_before(match, 60)) or _CARD_NAME.search(after))


def _after(match: re.Match[str], width: int) -> str:
    end = match.end("secret")
    return match.string[end : end + width].lower()


def _is_iban(match: re.Match[str]) -> bool:
    # National checks would pass over an account at a bank newer than stdnum's list of them.
    return _valid("iban", match["secret"], check_country=False)


def _has_digits(least: int) -> Check:
    return lambda match: sum(map(str.isdigit, match["secret"])) >= least


def _is_document_number(match: re.Match[str]) -> bool:
    return _has_digits(6)(match) and not _DAY.fullmatch(match["secret"])


def _is_account_number(match: re.Match[str]) -> bool:
    return not _QUANTITY.search(match.string, match.start(), match.start("secret"))


def _is_not_a_count(match: re.Match[str]) -> bool:
    return not re.match(r"[ -](?:digit|char|bit)", _after(match, 8))


# The lookahead lets candidates overlap, so that a year or an expiry date beside a card
# doesn't hide it.
_CARD_SHAPES = (
    r"\d{13,19}",
    rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}",
    rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}{_GAP}\d{{3}}",
    rf"\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
)

# Shapes that are distinctive enough to go without being named, by their stdnum module.
_NATIONAL_SHAPES = {
    "us.ssn": ("000-00-0000", r"\d{3}-\d\d-\d{4}"),
    "us.itin": ("000-00-0000", r"9\d\d-\d\d-\d{4}"),
    "br.cpf": ("000.000-00", r"\d{3}\.\d{3}\.\d{3}-\d\d"),
    "ch.ssn": ("000.0000.0000.00", r"756\.\d{4}\.\d{4}\.\d\d"),
    "cl.rut": ("0.000.000-", r"\d\d?\.\d{3}\.\d{3}-[\dkK]"),
    "cn.ric": ("0" * 17, r"\d{17}[\dX]"),
    "es.dni": ("0" * 8, r"\d{8}-?[A-Z]"),
    "es.nie": ("0" * 7, r"[XYZ]-?\d{7}-?[A-Z]"),
    "fi.hetu": ("0" * 6, r"\d{6}[-+A]\d{3}[\dA-Y]"),
    "fr.nir": ("0 00 00 ", r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d"),
    "it.codicefiscale": ("000", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"),
    "kr.rrn": ("000000-0000000", r"\d{6}-\d{7}"),
    "mx.curp": ("0" * 6, r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d"),
    "se.personnummer": ("000000-0000", r"(?:19|20)?\d{6}-\d{4}"),
}

_NATIONAL_NAMES = (
    "ssn|social security|social insurance|national insurance|national id|national identity"
    "|national identification|identity card|id card|passport|driver's license|drivers license"
    "|driver's licence|driving licence|tax id|taxpayer id|tax file|itin|nino|nhs|medicare|aadhaar"
    "|my social|aadhar|pan card|nric|emirates id|iqama|cnic|cpf|dni|nie|nif"
    "|curp|bsn|pesel|personnummer"
    "|codice fiscale|steuer-id|steuernummer|personalausweis|sécurité sociale|tc kimlik|kimlik"
    "|tckn|снилс|паспорт|身份证号码|身份证号|身份证"
    "|マイナンバー|주민등록번호|الرقم الوطني|رقم الهوية"
)
_ACCOUNT_NAMES = "bank account|checking account|savings account|current account|routing|sort code"
_CODE = r"(?P<secret>[A-Za-z]{0,5}+[ -]?\d(?:[ .-]?\d|[A-Z]){4,24})"


def _named(names: str) -> str:
    return f"{START}(?i:{names.replace(' ', '[ _-]?')}){_LINK}"


def _longest_words(names: str) -> str:
    return "|".join(max(name.split(), key=len) for name in names.split("|"))


IDENTIFIERS = (
    # One row for each way an IBAN ends, so that the word after it isn't taken for its last group.
    *(
        Detector("iban", "00", rf"{START}(?P<secret>[A-Za-z]{{2}}\d\d{rest}){END}", _is_iban)
        for rest in (
            r"[A-Za-z\d]{11,30}",
            r"(?:[ -][A-Za-z\d]{4}){2,7}[ -][A-Za-z\d]{0,3}\d",
            r"(?:[ -][A-Z\d]{4}){3,7}",
            r"(?:[ -][A-Z\d]{4}){2,7}[ -][A-Z\d]{1,4}",
        )
    ),
    Detector(
        "iban",
        "iban",
        _named("iban") + r"(?P<secret>[A-Za-z]{2}\d\d(?: ?[A-Z]{4})?(?:[ -]?\d|[A-Z]){8,30})",
    ),
    *(
        Detector("card", "0000", rf"(?=\d){_ALONE}(?=(?P<secret>{shape}){_ENDS})", _is_issued_card)
        for shape in _CARD_SHAPES
    ),
    *(
        Detector("national_id", hint, rf"{_ALONE}(?P<secret>{shape}){_ENDS}", _checked(module))
        for module, (hint, shape) in _NATIONAL_SHAPES.items()
    ),
    # British National Insurance numbers have no check digit.
    Detector(
        "national_id",
        "000000|00 00 00",
        rf"{START}[A-CEGHJ-PR-TW-Z]{{2}} ?\d\d ?\d\d ?\d\d ?[A-D]{END}",
    ),
    Detector(
        "national_id",
        _longest_words(_NATIONAL_NAMES),
        _named(_NATIONAL_NAMES) + _CODE,
        _is_document_number,
    ),
    # In lower case these are ordinary words.
    Detector("national_id", "000", rf"{START}(?:SIN|TFN|NI|TIN){_LINK}{_CODE}", _has_digits(6)),
    Detector(
        "card",
        "00|0 0|0-0",
        rf"(?=\d){_ALONE}(?P<secret>{_CARD_SHAPES[1]}|\d(?:[ -]?\d){{12,18}}){_ENDS}",
        _is_called_a_card,
    ),
    Detector(
        "bank_account",
        _longest_words(_ACCOUNT_NAMES),
        _named(_ACCOUNT_NAMES) + r"(?P<secret>\d(?:[ -]?\d){5,19})",
        _is_account_number,
    ),
    Detector(
        "cvv",
        "cvv|cvc|security",
        _named("cvv2?|cvc2?|security code") + rf"(?P<secret>\d{{3,4}}){_ENDS}",
        _is_not_a_count,
    ),
    # "Pin it to 2024" is a verb, so in lower case a PIN needs an owner or a direct link.
    Detector(
        "pin",
        "pin|passcode|code|combination",
        rf"{START}(?:PIN|(?i:passcode|(?:my|his|her|our|your|their|the|card|atm|bank|sim) pin"
        r"|pin(?= ?code| number| is|[\"']?\s?[:=])|(?:door|gate|alarm|garage|unlock|safe|lock)"
        rf" (?:code|combination))){_LINK}(?P<secret>\d{{4,8}}){_ENDS}",
    ),
)
