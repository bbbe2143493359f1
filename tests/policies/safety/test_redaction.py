"""Made-up secrets are built from parts, so that secret scanners don't flag this file."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from keepwell.domain import MAX_CONTENT, InvalidInput, Refused
from keepwell.policies.safety.redaction import TYPES, Redacted, RedactionPolicy, redact

DEFAULT = RedactionPolicy()
CARD = "4111 1111 " + "1111 1111"
NOISE = "q7Zr2Lm9Xv4Tb8Nc" + "1Kd5Hs3Wf6Gp0Jy2" + "Ue8Ra4Vi"
KEY_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
KEY_END = "-----END RSA " + "PRIVATE KEY-----"
WALLET = "legal winner thank year wave sausage " + "worth useful legal winner thank yellow"

TOKENS = [
    prefix + rest
    for prefix, rest in [
        ("sk-", NOISE),
        ("sk-proj-", NOISE + "_" + NOISE),
        ("sk-ant-api03-", NOISE + "-" + NOISE),
        ("ghp_", NOISE[:36]),
        ("github_pat_", NOISE[:22] + "_" + NOISE),
        ("glpat-", NOISE[:20]),
        ("AKIA", NOISE[:16].upper()),
        ("AIza", NOISE[:35]),
        ("ya29.", NOISE),
        ("xoxb-", "1234567890-" + NOISE),
        ("sk_live_", NOISE[:24]),
        ("whsec_", NOISE),
        ("hf_", NOISE[:34]),
        ("npm_", NOISE[:36]),
        ("pypi-", "AgEI" + NOISE),
        ("SG.", NOISE[:22] + "." + NOISE),
        ("gsk_", NOISE),
        ("eyJ", "hbGciOiJIUzI1NiJ9.eyJ" + NOISE + "." + NOISE),
    ]
]

# Type: (the text around the secret, the secret).
SECRETS = {
    "card": [
        ("Pay with {}.", CARD),
        ("{}", CARD.replace(" ", "")),
        ("it's {} 12/27", "5555-5555-" + "5555-4444"),
        ("since 2024 {}", CARD),
        ("use {} for travel", "3782 822463 " + "10005"),
        ("my credit card number is {}", "1234-5678-9012-3456"),
        ("{} is my Visa", "1234567890123456"),
        ('"cardNumber": "{}"', "1234567890123456"),
        ("card_{}", CARD.replace(" ", "")),
        ("我的卡号是{}。", CARD.replace(" ", "")),
        ("card: {}", " ".join(CARD.replace(" ", ""))),
    ],
    "cvv": [("CVV {}", "123"), ("the security code on the back is {}.", "9876")],
    "pin": [
        ("My PIN is {}", "4821"),
        ("pin: {}", "004821"),
        ("the garage door code is {}", "7731"),
    ],
    "iban": [
        ("Send rent to {} by Friday", "DE89 3704 0044 0532 0130 00"),
        ("{} is mine", "GB82WEST12345698765432"),
        ("{} from now", "BE68 5390 0754 7034"),
        ("{} then 2025", "ES91 2100 0418 4502 0005 1332"),
        ("my IBAN is {} ok", "DE00 1234 5678 9012 3456 78"),
    ],
    "bank_account": [("my bank account number is {}", "00123456789"), ("sort code {}", "20-41-77")],
    "national_id": [
        ("It's {}", "536-90-4399"),
        ("my SSN is {}", "123456789"),
        ("Social Security number: {}", "123 45 6789"),
        ("NI {}", "AB 12 34 56 C"),
        ("{}", "390.533.447-05"),
        ("soy {}", "54362315K"),
        ("{}", "RCCMNL83S18D969H"),
        ("{}", "360426199101010071"),
        ("Aadhaar is {}", "2341 2341 2346"),
        ("My passport number is {}.", "X1234567"),
        ("TC kimlik no: {}", "17291716060"),
        ("my social is {}", "078 05 1120"),
        ("SIN {}", "046 454 286"),
    ],
    "private_key": [
        ("key:\n{}\nfor staging", f"{KEY_START}\n{NOISE}\nAb==\n{KEY_END}"),
        ('"private_key": "{}"', f"{KEY_START}\\n{NOISE}\\n{KEY_END}"),
        ("{}\nand that was all", f"{KEY_START}\n{NOISE}\n{NOISE}"),
        ("my private key is {}", "0x" + "4c0883a69102937d" * 4),
    ],
    "token": [
        *(("use {} for now", token) for token in TOKENS),
        ("Authorization: Bearer {}", NOISE),
        ("Authorization: Basic {}", "YWxhZGRpbjpv" + "cGVuc2VzYW1l"),
        ("aws_secret_access_key = {}", NOISE[:20] + "/" + NOISE[21:]),
        ('"apiKey": "{}",', NOISE),
        ("export SERVICE_TOKEN={}", "9f8e7d6c" * 4),
        ("The API key for the weather service is {}.", NOISE),
        ("deploy --token {} --yes", NOISE),
        ("https://example.com/v1?api_key={}&page=2", NOISE),
        ("https://hooks.slack.com/services/{}", "T0000AAAA/B0000BBBB/" + NOISE),
    ],
    "password": [
        ("my password is {}", "hunter2"),
        ("My password is {}.", "Password123"),
        ("my password is {}", "$unshine99!"),
        ("my password is {}", "john.doe1985"),
        ("The wifi password is {}.", "sunshine"),
        ("The password for the staging database is {} and it rotates", "Tr0ub4dor&3"),
        ("the password for the Raspberry Pi in the garage is {}", "r4spb3rry"),
        ("my password is {}", "correct horse battery staple"),
        ("the passphrase is {}", "purple-monkey-dishwasher"),
        ('her password is "{}"', "open the gate"),
        ("I changed my Gmail password to {} yesterday", "Blue$ky42"),
        ("log in as admin with password {} on port 22", "s3cr3t!"),
        ("{} is my password", "hunter2"),
        ("pw for the NAS: {}", "Kx9!mz22"),
        ("user ana pass {}", "hunter22"),
        ("creds: admin/{}", "hunter2"),
        ("DB_PASSWORD={} make run", "swordfish"),
        ("DB_PASS={}", "SUMMER_2024"),
        ('"password": "{}"', "swordfish"),
        ("password: {}\nuser: ana", "swordfish"),
        ("Server=db;User=sa;Password={};Encrypt=true", "Zx81!pq"),
        ("**Password:** {}", "hunter2"),
        ("psql --password {} -h db", "swordfish"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("curl -u ana:{} https://example.com", "hunter2"),
        ("postgres://ana:{}@db.example.com:5432/app", "p@ss/w0rd"),
        ("redis://:{}@localhost", "swordfish"),
        ("<password>{}</password>", "swordfish"),
        ("mi contraseña es {}", "gato1234"),
        ("Mein Passwort lautet {}", "Sommer2024"),
        ("我的密码是{}，别忘了", "abc12345"),
        ("мой пароль: {}", "qwerty77"),
    ],
    "recovery_phrase": [
        ("It's {}.", WALLET),
        ("1. {}", "".join(f"{word}\n{n}. " for n, word in enumerate(WALLET.split(), 2))[:-5]),
        ("seed phrase: {}", "ant bee cow doe elk fox gnu hen ibis jay koi lynx"),
    ],
}
CASES = [(type_, *case) for type_, cases in SECRETS.items() for case in cases]

HARMLESS = [
    "My passport is valid to 2031-04-12",
    "Renew my passport by 2027-03-01",
    "The passport appointment is 12.03.2027",
    "My savings account balance is 125000",
    "The routing timeout is 300000",
    "apple, banana, lemon, onion, garlic, tomato, potato, cheese, butter, milk, bread, egg",
    "\n".join(f"Step {number}" for number in range(40)),
    "Fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "id 550e8400-e29b-41d4-a716-446655440000",
    "card component 41111111-1111-1111-1111-111111111111",
    "Upgraded to 3.11.7 and v20.10.0-rc.1",
    "at 2024-05-01T12:30:45Z, or 1714566645000 in milliseconds",
    "The card was charged 2024-05-01 12 30 45",
    "Call +44 20 7946 0958 or 415-555-0132",
    "Order number 4111111111111111 shipped",
    "Amazon order 112-4839201-5573849 was paid by card",
    "ISBN 978-0-306-40615-7",
    "pi is about 3.4111111111111111",
    "my card ends in 4242",
    "the card game ran in 2019 2020 2021 2022",
    "the password is in 1Password",
    "The password is stored in the vault.",
    "A password is required.",
    "my password is too weak",
    "The password is case-sensitive.",
    "the password is 12 characters long",
    "Passwords are hashed with argon2id",
    "I forgot my password again",
    "**Use a password manager**: it helps",
    "password: string",
    "password = os.environ['DB_PASSWORD']",
    "password: z.string().min(8)",
    "connect(password=password)",
    "API_KEY=your-key-here",
    "OPENAI_API_KEY=sk-your-api-key-goes-right-here",
    "OPENAI_API_KEY=sk-" + "x" * 40,
    "token: ${TOKEN}",
    "Authorization: Bearer $ACCESS_TOKEN",
    "Authorization: Bearer <token>",
    "postgres://user:${DB_PASSWORD}@db/app",
    "postgres://user:password@localhost/app",
    "http://localhost:3000/users/@ana",
    "git@github.com:ana/app.git",
    "PWD=/home/ana",
    "Use the --password flag to log in",
    "max_tokens=150000000",
    "The cache key is user-profile-v2",
    "Pin the image to 2024",
    "Use task-scheduler-with-retries-2024 and sk-learn-pipeline-with-custom-steps",
    "ssh -i <private key> host",
    "The file starts with " + KEY_START + " as usual",
    "Never store a seed phrase in the repository",
    "می‌خواهم 👩‍👩‍👧 ｆｕｌｌ width",
    "",
]


@pytest.mark.parametrize(("type_", "template", "secret"), CASES, ids=range(len(CASES)))
def test_a_secret_goes_and_the_words_around_it_stay(type_, template, secret):
    expected = Redacted(template.replace("{}", f"[redacted: {type_}]"), (type_,))
    assert redact(template.replace("{}", secret), DEFAULT) == expected
    assert redact(expected.text, DEFAULT) == Redacted(expected.text, ())


def test_every_type_has_examples():
    assert set(SECRETS) == set(TYPES)


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_resembles_a_secret_passes(text):
    assert redact(text, DEFAULT) == Redacted(text, ())


@pytest.mark.parametrize(
    "disguised",
    [
        "\u200b".join(CARD),
        CARD.replace(" ", "\u00a0"),
        CARD.replace(" ", "\u2009"),
        CARD.replace(" ", "\u2011"),
        CARD.replace("1", "１").replace("4", "４"),
        CARD.replace("1", "١").replace("4", "٤"),
        CARD.replace("11", "1\u00ad1"),
        CARD.replace("11", "1\x001"),
    ],
    ids=ascii,
)
def test_odd_characters_do_not_hide_a_secret_and_stay_elsewhere(disguised):
    assert redact(f"é\u200d１ {disguised} ２", DEFAULT).text == "é\u200d１ [redacted: card] ２"


def test_each_type_is_reported_once_in_order_of_appearance():
    text = f"{CARD}, CVV 123, and {CARD}"
    assert redact(text, DEFAULT).types == ("card", "cvv")


def test_a_forged_placeholder_shields_nothing():
    assert NOISE.lower()[:36] not in redact(f"[redacted: ghp_{NOISE.lower()[:36]}]", DEFAULT).text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\nb</Private >c", "a c"),
        ("a <private>b <private>c</private> d</private>e", "a e"),
        ('a <private why="tax">b</private>', "a "),
        ("a <pri\u200bvate>b\u200b</private>", "a "),
        ("a ＜private＞b＜/private＞", "a "),
        ("a <pri<private>b</private>vate>c</private>", "a "),
        ("Key<Private> is <private>b</private> c", "Key<Private> is  c"),
        ("a <private>b Key<Private> c</private> Key<Private>", "a  Key<Private>"),
        ("Pay<private> b </private>c", "Payc"),
        ("a <private>b Pay<private> c</private> d</private>e", "a e"),
        ("`<private>` hides <private>b</private>", "`<private>` hides "),
        ("`a`<private>`b`</private>`c`", "`a``c`"),
        ("a <private>b `</private>` c</private>", "a "),
        ("```\na <private>b Key<Private> c</private>\n```", "```\na \n```"),
        ("<private>all of it</private>", ""),
    ],
)
def test_private_passages_are_removed_whatever_the_policy(text, kept):
    for default in ("allow", "redact", "refuse"):
        assert redact(text, RedactionPolicy(default=default)) == Redacted(kept, ("private",))


@pytest.mark.parametrize(
    "text",
    [
        "Sign with Key<Private> and verify with Key<Public>",
        "Vec<private> holds them",
        "fn sign(key: &PKey<Private>) -> Result<PKey<Private>, Error> { todo!() }",
        "let key = Rsa::<Private>::generate(2048);",
        "std::unique_ptr<Private> d; vector<private> all;",
        "Key<Private>を使う",
        "Wrap it in `<private>` and `</private>` to hide it",
        'Wrap it in "<private>" and "</private>" to hide it',
        "The log says `user <private> signed in` each time",
        "```\nuser <private> signed in\n```\nis all it logs",
        "The <private> tag hides text",
        "macOS logs show it as <private>.",
        "a stray </private> closes nothing",
    ],
)
def test_a_type_or_a_mention_of_the_private_tag_is_kept_whole(text):
    assert redact(text, DEFAULT) == Redacted(text, ())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a <private>b", "a "),
        ("<PRIVATE>\nb", ""),
        ("a <private>b <private>c</private> d", "a "),
        ("a <private>b</private> c <private>d</privat>", "a  c "),
        ("my code is<private>4711", "my code is"),
        ("I earn<private> 90k", "I earn"),
        ("Key<Private> and <private>b", "Key<Private> and "),
        ("`x` <private>b `y`", "`x` "),
        ("我的<private>秘密", "我的"),
        ("a <pri<private>b</private>vate>c", "a "),
    ],
)
def test_text_with_an_unclosed_passage_is_marked_as_cut(text, shown):
    assert redact(text, DEFAULT) == Redacted(shown, ("private",), cut=True)


def test_a_secret_inside_a_private_passage_is_not_refused():
    assert redact(f"a<private>{CARD}</private>", RedactionPolicy(default="refuse")).text == "a"


def test_a_secret_split_by_a_private_passage_is_found():
    assert redact(f"{CARD[:7]}<private>x</private>{CARD[7:]}", DEFAULT).text == "[redacted: card]"


def test_tags_nested_to_outlast_redaction_are_refused():
    text = "<private>x</private>"
    for _ in range(10):
        text = f"<pri{text}vate>x</private>"
    with pytest.raises(Refused, match="too deeply"):
        redact(text, DEFAULT)


def test_an_allowed_type_stays_while_others_go():
    policy = RedactionPolicy(types={"card": "allow"})
    assert redact(f"{CARD} CVV 123", policy).text == f"{CARD} CVV [redacted: cvv]"


def test_a_refusal_names_the_type_and_not_the_secret():
    with pytest.raises(Refused, match="token") as refusal:
        redact(f"my password is {TOKENS[0]}", RedactionPolicy(types={"token": "refuse"}))
    assert NOISE not in str(refusal.value)


def test_a_custom_pattern_is_a_type_with_its_own_action():
    patterns = {"employee": r"EMP-\d{5}", "locker": r"locker (?P<secret>\d+)"}
    redacted = redact("EMP-１2345 has locker 12", RedactionPolicy(patterns=patterns))
    assert redacted.text == "[redacted: employee] has locker [redacted: locker]"
    with pytest.raises(Refused, match="employee"):
        redact("EMP-12345", RedactionPolicy(patterns=patterns, types={"employee": "refuse"}))


def test_a_custom_pattern_leaves_placeholders_alone():
    policy = RedactionPolicy(patterns={"word": r"\S+"})
    assert redact("a b", policy).text == "[redacted: word] [redacted: word]"


def test_a_catastrophic_custom_pattern_is_an_error_that_names_it():
    with pytest.raises(InvalidInput, match='pattern "slow"'):
        redact("a" * 200 + "!", RedactionPolicy(patterns={"slow": r"(a|aa)+$"}))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"types": {"crad": "allow"}}, '"crad" is not a redaction type'),
        ({"types": {"private": "allow"}}, "always removed"),
        ({"types": {"card": "hide"}}, "types.card"),
        ({"patterns": {"broken": "("}}, '"broken" is not a usable'),
        ({"patterns": {"blank": "a*"}}, '"blank" matches empty'),
        ({"patterns": {"card": "a"}}, '"card" is a built-in'),
        ({"patterns": {"Two words": "a"}}, '"Two words" must be'),
    ],
)
def test_a_bad_setting_is_an_error_that_names_it(table, message):
    with pytest.raises(ValidationError, match=message):
        RedactionPolicy.model_validate(table)


PIECES = st.sampled_from(
    [
        *(secret for _, _, secret in CASES),
        *(part for _, template, _ in CASES for part in template.split("{}")),
        *["<private>", "</private>", "[redacted: card]", " ", "\n", "\u200b", '"', "-"],
    ]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(PIECES | st.text(max_size=4), max_size=8).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text, DEFAULT).text
    assert redact(once, DEFAULT) == Redacted(once, ())


@pytest.mark.parametrize("filler", ["a", "1 ", "eyJ", "sk-", "://a:", "password ", KEY_START])
def test_a_secret_is_found_after_the_longest_run_of_near_misses(filler):
    text = filler * (MAX_CONTENT // len(filler)) + f"\n\nThen: {CARD}"
    assert redact(text, DEFAULT).text.endswith("Then: [redacted: card]")


def test_plain_text_loads_no_detector_library():
    script = (
        "import sys; from keepwell.policies.safety.redaction import *;"
        "redact('I live in Amman', RedactionPolicy());"
        "print(sorted({'stdnum', 'mnemonic'} & set(sys.modules)))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.strip() == "[]"
