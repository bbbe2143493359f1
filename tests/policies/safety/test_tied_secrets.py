"""Secrets apart from their names. In each text, what must go stands between ⟦ and ⟧."""

import re

import pytest

from keepwell.policies.safety.redaction import Redacted, RedactionPolicy, redact

DEFAULT = RedactionPolicy()
KEY = "q7Zr2Lm9Xv4T" + "b8Nc1Kd5Hs3W"

NEXT_LINE = [
    "Password:\n⟦hunter2⟧",
    "The wifi password is\n⟦swordfish⟧\nSee you",
    "Here is the password for staging:\n\n```\n⟦Tr0ub4dor&3⟧\n```",
    "## API key\n\n`⟦KEY⟧`",
    "Username\nana\nPassword\n⟦Kx9!mz22⟧",
    "db_password: >-\n  ⟦swordfish⟧\nport: 5432",
    "PIN:\r\n⟦4821⟧\r\n",
    "Ana: what's the password?\nBo: ⟦hunter2⟧\nAna: thanks",
    "What's the password? ⟦hunter2⟧",
    'API_KEY = (\n    "⟦KEY⟧"\n)',
    "Your new API token is below.\n\n⟦KEY⟧\n\nKeep it safe.",
    "   12→  password:\n   13→    ⟦hunter22⟧",
    "Password:\nrequired",
    "    pass\n\n@dataclass\nclass A: ...",
    "secrets:\n  - postgres",
    "Username\nPassword\nSubmit",
    "if not password:\n    abort",
    "password:\n  type: string\n  minLength: 8",
    "Password:\nana@box:~$",
    "What's the password?\nNo idea",
]
ENTRIES = [
    "env:\n  - name: DB_HOST\n    value: db1.local\n  - name: DB_PASSWORD\n    value: ⟦swordfish⟧\n"
    "  - name: PORT\n    value: '5432'",
    '- value: "⟦hunter2⟧"\n  name: DB_PASSWORD\n- value: app1234\n  name: DB_USER',
    '[{"name": "API_KEY", "value": "⟦KEY⟧"}, {"name": "REGION", "value": "eu-west-1"}]',
    '{"ParameterValue":"⟦swordfish⟧","ParameterKey":"DBPassword"}',
    '<add key="SmtpPassword" value="⟦swordfish⟧" /><add key="SmtpPort" value="2525" />',
    '<add value="⟦swordfish⟧" key="SmtpPassword"/>',
    "<property>\n <name>db.password</name>\n <value>⟦swordfish⟧</value>\n</property>",
    "<p><value>⟦hunter2⟧</value><name>password</name></p><p><value>ana99</value><name>u</name></p>",
    "<key>User</key><string>ana99</string><key>Password</key>\n<string>⟦swordfish⟧</string>",
    '<wsse:Password Type="text">\n  ⟦hunter2⟧\n</wsse:Password>',
    "<apiKey><![CDATA[⟦KEY⟧]]></apiKey>",
    '<entry key="db.password">⟦swordfish⟧</entry>',
    'variable "db_password" {\n  type = string\n  default = "⟦swordfish⟧"\n}',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n"
    "- name: MODE\n  value: fast99",
    "<param-name>dbPassword</param-name>\n<param-value>⟦tiger99⟧</param-value>",
    '{\\"name\\":\\"DB_PASSWORD\\",\\"value\\":\\"⟦walrus12⟧\\"}',
    "aws ssm put-parameter --name /app/db_password --value ⟦walrus12⟧ --type SecureString",
    '[["user","ana"],["password","⟦walrus12⟧"]]',
    '{ label: "API Key", value: "apiKey" }',
    "- name: PASSWORD_MIN_LENGTH\n  value: '1024'",
    "- name: DB_PASSWORD\n  value: ${{ secrets.DB }}",
    '<input type="password" name="password" value={password} />',
    '<string name="password">Password</string>',
]
TABLES = [
    "| User | Password | Role |\n|---|---|---|\n| ana | ⟦swordfish⟧ | admin |\n"
    "| bo | `⟦hunter2⟧` | dev |",
    'user,password,host\nana,⟦swordfish⟧,db1\nbo,"⟦a,b9!x⟧",db2\ncy,,db3',
    "password;login\n⟦swordfish⟧;ana",
    "service\tapi_key\nmaps\t⟦KEY⟧",
    " id | name | password\n----+------+---------\n  1 | ana  | ⟦hunter2⟧\n(1 row)",
    "+----+------+\n| id | pin  |\n+----+------+\n| 77 | ⟦4821⟧ |\n+----+------+",
    "USER   MAIL      PASSWORD   HOST\nana    a@b.org   ⟦hunter2⟧    db1\n"
    "bo               ⟦letmein⟧    db2",
    "| Setting | Value |\n|---|---|\n| Host | db1.local |\n| Password | ⟦swordfish⟧ |",
    "| Password | ⟦swordfish⟧ |\n| Host | localhost |",
    "| Variable | Required | Default |\n|-|-|-|\n| DB_PASSWORD | yes | ⟦swordfish⟧ |",
    " password\n----------\n ⟦hunter2⟧\n ⟦swordfish⟧\n(2 rows)",
    "INSERT INTO users (name, password) VALUES ('ana', '⟦kittens⟧'), ('bo', '⟦a,b9⟧');",
    "<tr><th>User</th><th>Password</th></tr><tr><td>ana</td><td>⟦kittens⟧</td></tr>",
    "||User||Pass||\n|ana|⟦kittens⟧|",
    "| Method | Security |\n|-|-|\n| Password | Medium |",
    "from auth import login, password, sha256\nfrom x import a1, b2b2, c3",
    "<tr></tr> holds no password",
    "| Field | Type |\n|---|---|\n| password | CharField |",
    "| Token | Value |\n|---|---|\n| color-blue-500 | #3b82f6 |",
    "| Site | Password |\n|---|---|\n| Bank | in 1Password |\n| Mail | ******** |\n| Shop | N/A |",
    "| Test | Pass |\n|---|---|\n| login | flaky |",
    "Bring your username, password, and laptop\nThanks, Robert, see you",
]
DEFAULTS = [
    'os.getenv("DB_PASSWORD", "⟦swordfish⟧")',
    "os.environ.get(\n    'API_KEY',\n    '⟦KEY⟧',\n)",
    'password = os.getenv("DBP", "⟦swordfish⟧")',
    'curl -H "X-Auth: ${TOKEN:-⟦KEY⟧}"',
    "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-⟦swordfish⟧}",
    ': "${DB_PASS:=⟦hunter2⟧}"',
    "password: ${DBP:⟦swordfish⟧}",
    'const secret = process.env.JWT_SECRET || "⟦supersecret⟧";',
    "const p = process.env['DB_PASSWORD'] ?? '⟦swordfish⟧'",
    'env::var("DB_PASSWORD").unwrap_or("⟦swordfish⟧".into())',
    'def connect(user: str = "ana", password: str | None = "⟦swordfish⟧"):',
    'parser.add_argument("--password", help="for the db", default="⟦swordfish⟧")',
    'db_password: str = Field(default="⟦swordfish⟧")',
    "{{ db_password | default('⟦swordfish⟧') }}",
    "ENV DB_PASSWORD ⟦swordfish⟧",
    "DB_PASSWORD ?= ⟦swordfish⟧",
    "$pass = $_ENV['DB_PASS'] ?? '⟦swordfish⟧';",
    'DB_PASSWORD: z.string().default("⟦swordfish⟧"),',
    'setFieldError("password", "Mismatch")',
    'os.getenv("DB_PASSWORD", "")',
    'os.getenv("TOKEN_URL", "https://example.com/v2")',
    "${DB_PASSWORD:?missing} ${DB_PASSWORD:-} ${DB_PASSWORD:-$OTHER}",
    'fields = ("password", "email")',
    'error = errors.password || "Password is required"',
    'os.getenv("CACHE_KEY", "user1profile2")',
]
COOKIES = [
    "Cookie: theme=dark; sessionid=⟦KEY⟧; lang=en-US",
    "Set-Cookie: sid=⟦abc123xyz⟧; Path=/; Max-Age=360000; HttpOnly",
    "curl -b 'auth=⟦KEY⟧; tz=UTC' https://example.com",
    'curl --cookie "x=⟦KEY⟧" https://example.com',
    'requests.get(url, cookies={"session": "⟦KEY⟧"})',
    "it sent JSESSIONID=⟦KEY⟧ twice",
    "example.com\tTRUE\t/\tTRUE\t0\tsession\t⟦KEY⟧",
    '{"name": "sessionid", "value": "⟦KEY⟧", "httpOnly": true}',
    "Cookie: session=<your session>; theme=solarized2",
    "Set-Cookie: session=deleted; Max-Age=0",
    "curl -b cookies.txt https://example.com",
]
CONTINUED = [
    "mysql -h db \\\n  -u root \\\n  -p⟦hunter2⟧ \\\n  shop",
    "curl https://example.com \\\r\n  -u ana:⟦swordfish⟧",
    "deploy --password \\\n    ⟦swordfish⟧ --yes",
    "docker login ^\n  -u ana ^\n  -p ⟦swordfish⟧",
    "Connect-Db -Password `\n  '⟦swordfish⟧'",
    "deploy --password \\\n  --verbose",
]
TURNS = [
    ("Which API key should I use?", "⟦Otter!2291e⟧"),
    ("Which API key should I use?", "settings.api_key"),
    ("Which password unlocks the vault?", "⟦Otter!2291e⟧"),
    ("Which password manager do you use?", "1Password"),
    ("What's the wifi password?", "⟦purple monkey dishwasher⟧"),
    ("What's the wifi password?", "ask my wife"),
    ("what's the password?", "⟦hunter2⟧"),
    ("What's the wifi password?", "it's ⟦swordfish⟧"),
    ("Can you send me the password for staging? I'll wait.", "Sure, ⟦Blue$ky42⟧. Don't share it"),
    ("Please paste your API key.", "here you go: ⟦KEY⟧"),
    ("I need the token to continue", "⟦KEY⟧"),
    ("What is the PIN for the tablet?", "oh it's ⟦0419⟧, my birthday"),
    ("The script asks for a sudo password. Can you provide it?", "⟦ubuntu⟧"),
    ("What is the password?", "It's ⟦swordfish⟧, but don't save it."),
    ("What is the password?", "It's tough, but I'll find it."),
    ("What's the secret to good bread?", "Patience"),
    ("You'll need the password later. What's your name?", "Maria"),
    ("And your PIN?", "⟦4821⟧"),
    ("What's the passphrase?", "⟦correct horse battery staple⟧"),
    ("What are the username and password?", "admin / ⟦hunter2⟧"),
    ("Here's the password:", "⟦swordfish⟧"),
    ("¿Cuál es la contraseña?", "es ⟦gato1234⟧"),
    *(
        ("what's the password?", reply)
        for reply in (
            *("no idea", "it's in 1Password", "thanks", "Dunno.", "ask bob42", "it's expired"),
            *("I reset it on 2024-01-05", "let me go and look", "see .env", "Why?", "1Password"),
        )
    ),
    ("Which password manager do you use?", "Enpass"),
    ("When did you change your PIN?", "2019"),
    ("Never share your password.", "Roger"),
    ("What's your handle?", "hunter2"),
]


def check(marked, after=""):
    marked = marked.replace("⟦KEY⟧", f"⟦{KEY}⟧")
    once = redact(re.sub("[⟦⟧]", "", marked), DEFAULT, after).text
    assert re.sub(r"\[redacted: \w+\]", "⟦⟧", once) == re.sub("⟦.*?⟧", "⟦⟧", marked)
    assert redact(once, DEFAULT, after) == Redacted(once, ())


@pytest.mark.parametrize("marked", [*NEXT_LINE, *ENTRIES, *TABLES, *DEFAULTS, *COOKIES, *CONTINUED])
def test_only_the_value_that_a_structure_ties_to_a_secrets_name_goes(marked):
    check(marked)


@pytest.mark.parametrize(("question", "marked"), TURNS)
def test_only_an_answer_that_gives_the_secret_asked_for_goes(question, marked):
    check(marked, question)


def test_the_name_decides_the_type_and_so_the_policy():
    text = f"user,pin,password,api key\nana,4821,hunter2,{KEY}"
    redacted = redact(text, RedactionPolicy(types={"pin": "allow"}))
    assert redacted.text.endswith("ana,4821,[redacted: password],[redacted: token]")
