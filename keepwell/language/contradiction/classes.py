"""Word classes: sets of words that answer the same question.

A hyphen also matches a space. An entry with a capital matches only a capitalised word, which keeps
the language Go apart from the verb.
"""

from keepwell.language.contradiction import places
from keepwell.language.contradiction.stems import stem, words

# One thing has one of these at a time.
_EXCLUSIVE = {
    "diet": "vegan vegetarian pescatarian pescetarian omnivore carnivore flexitarian",
    "regimen": "keto paleo low-carb mediterranean",
    "attachment": "single married engaged divorced widowed separated",
    "handedness": "left-handed right-handed ambidextrous",
    "chronotype": "morning-person night-owl early-bird early-riser",
    "level": "beginner novice intermediate advanced fluent expert A1 A2 B1 B2 C1 C2",
    "school year": "freshman sophomore first-year second-year third-year fourth-year final-year",
    "workload": "full-time part-time unemployed retired",
    "workplace": "remote hybrid on-site onsite in-person in-office",
    "dwelling": "apartment house condo dorm townhouse bungalow cottage",
    "pronouns": "he/him she/her they/them she/they he/they",
    "theme": "dark light",
    "units": "metric imperial",
    "temperature scale": "celsius fahrenheit",
    "clock": "12-hour 24-hour",
    "spelling": "british american",
    "seat": "aisle window",
    "length": "concise brief short terse detailed verbose long thorough lengthy in-depth",
    "register": "formal informal casual",
    "reachability": "online offline",
    "switch": "enabled disabled",
    "need": "required optional mandatory",
    "visibility": "public private",
    "progress": """open closed blocked unblocked done resolved pending in-progress paused on-hold
        fixed broken passing failing merged completed complete finished""",
    "automation": "manual manually automated automatic automatically",
    "stage": "alpha beta GA",
    "tenure": "renter renting homeowner",
    "support": "deprecated supported unsupported",
    "timing": "synchronous asynchronous sync async",
    "priority": "low medium high critical P0 P1 P2 P3",
    "log level": "debug info warn warning DEBUG INFO ERROR TRACE",
    "time zone": "utc gmt cet cest eet est edt cst cdt mst pst pdt ist jst bst Eastern Pacific",
    "indentation": "tabs spaces",
    "quotes": "single-quotes double-quotes",
    "letter case": """camelcase snake_case pascalcase kebab-case uppercase lowercase title-case
        sentence-case camel-case snake-case screaming_snake_case""",
    "merging": "squash rebase merge-commits",
    "branching": "gitflow git-flow trunk-based",
    "process": "scrum kanban waterfall",
    "layout": "monorepo polyrepo multi-repo",
    "architecture": "monolith microservices",
    "licence": "mit Apache gpl gplv3 agpl lgpl bsd mpl apache-2.0 gpl-3.0 agpl-3.0 proprietary",
    "node packages": "npm yarn pnpm bun",
    "python packages": "pip Poetry uv pipenv conda pdm",
    "java build": "maven gradle bazel",
    "sql database": "postgresql mysql mariadb sqlite Oracle sql-server cockroachdb",
    "forge": "github gitlab bitbucket gitea codeberg",
    "version control": "git mercurial svn subversion perforce",
}

# One can have several of these at once, so a second one needs more evidence to displace the first.
_LOOSE = {
    "city": places.CITIES,
    "state": places.STATES,
    "country": places.COUNTRIES,
    "continent": places.CONTINENTS,
    "weekday": "monday tuesday wednesday thursday friday saturday sunday weekday weekend",
    "month": """january february March april May june july August september october november
        december Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Q1 Q2 Q3 Q4""",
    "time of day": "morning afternoon evening night",
    "colour": "red orange yellow green blue purple pink brown black white grey gray teal navy",
    "language": """english spanish french german italian portuguese dutch swedish polish russian
        turkish arabic hebrew hindi mandarin chinese japanese korean thai greek""",
    "faith": "christian catholic protestant muslim jewish hindu buddhist sikh atheist agnostic",
    "drink": "coffee tea espresso latte cappuccino americano matcha decaf flat-white",
    "alcohol": "beer wine whisky whiskey vodka gin cocktails cider",
    "meat": "chicken beef pork steak lamb bacon",
    "seafood": "fish salmon shrimp tuna shellfish",
    "dairy": "milk cheese yogurt butter",
    "relative": "wife husband partner mother father mom mum dad sister brother son daughter",
    "pet": "dog cat kitten puppy hamster rabbit parrot goldfish",
    "transport": "car bike bicycle bus train subway metro tram scooter motorcycle foot",
    "occupation": """accountant actor administrator analyst architect artist assistant attorney
        baker banker barista bartender carpenter cashier ceo cfo chef clerk coach consultant
        contractor coordinator counselor cto dentist designer developer director doctor driver
        editor electrician engineer firefighter founder freelancer intern journalist lawyer
        lecturer librarian manager mechanic midwife musician nurse officer paralegal paramedic
        pharmacist photographer physician physiotherapist pilot plumber postdoc practitioner
        principal professor programmer psychologist receptionist recruiter researcher scientist
        specialist sre student surgeon teacher technician therapist translator vet vp waiter
        waitress writer""",
    "school": "school elementary university college academy institute polytechnic",
    "runtime": "kubernetes docker podman Nomad ecs Lambda",
    "company": """accenture adobe airbnb Amazon Apple atlassian cisco deloitte facebook google ibm
        intel mckinsey Meta microsoft netflix nvidia Oracle salesforce sap shopify siemens spotify
        Stripe tesla uber""",
    "car": """audi bmw chevrolet chevy Fiat Ford honda hyundai Jeep kia lexus mazda mercedes nissan
        peugeot porsche renault rivian skoda subaru tesla toyota volkswagen volvo vw Civic corolla
        camry prius""",
    "phone": "iphone Pixel Galaxy android samsung oneplus",
    "computer": "macbook thinkpad xps chromebook imac Mac Dell",
    "system": "macos Mac Windows linux ubuntu debian fedora Arch nixos centos Alpine",
    "editor": "vim neovim emacs vs-code intellij pycharm webstorm Sublime Zed Cursor Helix",
    "shell": "bash zsh Fish fish-shell powershell nushell",
    "browser": "Chrome firefox Safari Edge Brave Arc",
    "notes": "Notion Obsidian evernote onenote logseq Roam Confluence",
    "streaming": "spotify apple-music Tidal deezer youtube-music",
    "chat": "Slack Teams microsoft-teams Discord mattermost whatsapp Telegram Signal",
    "tracker": "jira Linear trello asana clickup youtrack github-issues",
    "programming language": """python javascript typescript java kotlin scala Go golang Rust Ruby
        php Swift c# c++ Elixir haskell Dart""",
    "database": """postgresql mysql mariadb sqlite sql-server cockroachdb mongodb dynamodb
        cassandra firestore""",
    "cache": "redis memcached valkey",
    "queue": "kafka rabbitmq sqs nats Pulsar",
    "search": "elasticsearch opensearch solr algolia meilisearch typesense",
    "warehouse": "Snowflake bigquery redshift databricks clickhouse",
    "host": """aws gcp google-cloud Azure heroku vercel netlify fly.io Render Railway digitalocean
        hetzner linode cloudflare github-pages""",
    "ci": "jenkins circleci Travis travis-ci github-actions gitlab-ci buildkite teamcity",
    "provisioning": "terraform pulumi cloudformation opentofu cdk",
    "monitoring": "datadog new-relic grafana prometheus splunk Honeycomb",
    "web framework": "django Flask fastapi Rails Express fastify nestjs laravel spring-boot",
    "ui framework": "React vue Angular svelte sveltekit next.js nuxt jquery Ember",
    "state library": "redux zustand mobx jotai Recoil pinia vuex",
    "styling": "Tailwind tailwind-css Bootstrap sass styled-components css-modules",
    "bundler": "webpack vite esbuild rollup Parcel turbopack",
    "unit tests": "Jest vitest Mocha Jasmine pytest unittest",
    "browser tests": "Cypress Playwright selenium puppeteer",
    "formatter": "Black Prettier ruff biome yapf autopep8",
    "linter": "eslint biome ruff flake8 pylint",
    "orm": "prisma Drizzle typeorm sequelize sqlalchemy",
    "api style": "REST graphql grpc SOAP trpc",
    "format": "json yaml toml xml csv parquet protobuf",
    "payments": "Stripe paypal adyen braintree Paddle",
    "calls": "Zoom google-meet webex skype jitsi Whereby",
    "cdn": "akamai Fastly cloudfront cloudflare",
    "mailer": "sendgrid mailgun Postmark SES Resend mailchimp brevo",
    "analytics": "google-analytics mixpanel Amplitude posthog Plausible matomo",
    "error tracker": "Sentry rollbar bugsnag airbrake",
    "pager": "pagerduty opsgenie",
    "sign-in": "auth0 okta keycloak cognito",
    "site generator": "jekyll gatsby Astro eleventy docusaurus mkdocs Sphinx wordpress",
    "design": "figma Sketch penpot",
    "crm": "salesforce hubspot pipedrive",
    "helpdesk": "zendesk Intercom freshdesk",
    "proxy": "nginx Caddy traefik haproxy Envoy",
    "orchestrator": "Airflow dagster Prefect",
    "type checker": "mypy pyright",
    "passwords": "1password bitwarden lastpass dashlane keepass",
    "carrier": "verizon t-mobile vodafone at&t comcast xfinity EE O2",
    "environment": "production prod staging development dev local sandbox qa preview",
}

# Members of one class that say the same thing.
_SYNONYMS = """
    concise:brief:short:terse detailed:verbose:long:thorough:lengthy:in-depth informal:casual
    required:mandatory closed:done:resolved:fixed:merged:completed:complete:finished manual:manually
    automated:automatic:automatically paused:on-hold:blocked failing:broken
    open:pending:in-progress:unblocked synchronous:sync asynchronous:async warn:warning grey:gray
    beginner:novice advanced:fluent:expert on-site:onsite:in-person:in-office bike:bicycle
    morning-person:early-bird:early-riser pescatarian:pescetarian gcp:google-cloud macos:mac
    camelcase:camel-case snake_case:snake-case gitflow:git-flow travis:travis-ci
    teams:microsoft-teams tailwind:tailwind-css fish:fish-shell deprecated:unsupported
    est:edt:eastern pst:pdt:pacific cet:cest utc:gmt
"""

# What a number counts, by the unit that stands beside it.
_UNITS = {
    "duration": "ms millisecond s second minute h hour d day week month quarter year",
    "money": "$ € £ ¥ ₹ usd eur gbp dollar euro",
    "size": "byte kb mb gb tb kib mib gib",
    "weight": "kg kilo kilogram lb lbs pound stone",
    "dose": "mg mcg g gram ml iu",
    "distance": "km kilometer kilometre mile meter metre cm",
    "share": "% percent",
    "width": "character char column px",
    "frequency": "time",
}

EXCLUSIVE = frozenset(_EXCLUSIVE)
PLACES = frozenset({"city", "state", "country", "continent"})
CALENDAR = frozenset({"weekday", "month", "time of day", "time", "date"})
QUANTITIES = frozenset({"number", "version", "period", *_UNITS})
# These say how a value looks or where it applies, and not what question it answers.
SHAPES = frozenset({"literal", "measure", "label", "environment"})
# People often use several of these at once.
SEVERAL = words("""
    language format drink company alcohol meat seafood dairy relative system browser pet
""") | {"programming language"}
# Classes that name one choice, so that statements which share one are worth comparing.
CHOICES = frozenset(_EXCLUSIVE | _LOOSE).difference(
    PLACES, CALENDAR, SHAPES, SEVERAL, words("progress priority length colour occupation school")
)
UNITS = {stem(unit): name for name, table in _UNITS.items() for unit in table.split()}
SYNONYMS = {word: row.split(":")[0] for row in _SYNONYMS.split() for word in row.split(":")}


def _index() -> dict[str, frozenset[str]]:
    index: dict[str, frozenset[str]] = {}
    for name, table in (_EXCLUSIVE | _LOOSE).items():
        for entry in table.split():
            index[entry] = index.get(entry, frozenset()) | {name}
    return index


# Classes whose members have short forms, such as "postgres" and "prod".
_ABBREVIATED = frozenset({"sql database", "database", "editor", "city", "country", "workplace"})
_INDEX = _index()
_NONE: frozenset[str] = frozenset()


def classes_of(written: str) -> frozenset[str]:
    """The classes of a word as it was written."""
    lower = written.lower()
    found = _INDEX.get(lower, _NONE) | _INDEX.get(written, _NONE)
    if not found and lower.endswith("s"):
        return _INDEX.get(lower[:-1], _NONE) & CALENDAR
    return found or _INDEX.get(stem(lower), _NONE) & _ABBREVIATED
