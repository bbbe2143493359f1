"""The words that mark, join or rule out a name. All are in lower case."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PREPOSITIONS = words(
    """about above across after against along among around as at before behind below beside between
    by despite during except for from in inside into like near of off on onto out outside over per
    since through to toward towards under until up upon via with within without"""
)
DETERMINERS = words(
    """a an the this that these those my our your his her its their some any each every no all both
    either neither another other such which what whose many much most more few several"""
)
SINGULAR_VERBS = words(
    """is was has had does did will would can could should must might may isn't wasn't hasn't
    doesn't didn't won't can't said told went met left got took made came gave wrote ran built
    bought sold sent found thought became began broke brought chose drove flew grew kept knew led
    lost paid quit saw spoke taught won"""
)
ADVERBS = words(
    """now currently also still just recently already actually really mainly mostly only primarily
    heavily directly finally officially remotely always usually both all today then originally
    full-time part-time severely"""
)
FUNCTION_WORDS = (
    PREPOSITIONS
    | DETERMINERS
    | SINGULAR_VERBS
    | ADVERBS
    | words(
        """i me myself mine you yours he him she hers it we us they them who whom whoever someone
        anyone everyone nobody everybody somebody something anything everything nothing none am are
        were be been being have do don't aren't weren't haven't couldn't shouldn't wouldn't cannot
        shall and or but nor so yet if unless whether because although though while when whenever
        where why how than there here not never often sometimes maybe perhaps very too again ever
        once however otherwise instead therefore meanwhile anyway even well yes yeah yep nope ok
        okay oh ah wow hey hi hello thanks thank please sorry let 's one two three four five six
        seven eight nine ten first second third last next yesterday tomorrow tonight user"""
    )
)
CALENDAR = words(
    """monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat january
    february march april may june july august september october november december jan feb mar apr
    jun jul aug sep sept oct nov dec christmas easter"""
)
CALENDAR_NAMES = words("april may june august jan")
# Capitalised, yet they name nothing that a graph could link.
NOT_NAMES = words(
    """ok todo fixme note fyi btw asap lol omg am pm utc gmt cet est pst id ids url api ui ux cli ci
    cd pr prs qa hr it tv ceo cto cfo coo vp phd mba eta wip q1 q2 q3 q4 e.g i.e a.m p.m etc usd
    eur gb mb kb cpu gpu ram vpn english french german spanish italian portuguese dutch russian
    arabic chinese japanese korean hindi turkish greek thai indian mexican american british
    european african asian canadian australian swedish"""
)
TITLES = words("mr mrs ms miss dr prof professor sir")
LEGAL_FORMS = words("inc ltd llc llp plc corp corporation gmbh ag co limited pty")
PARTICLES = words("van von der den de del della da di du dos la le bin ibn al el &")
ORGANISATION_WORDS = LEGAL_FORMS | words(
    """university college school institute academy bank hospital clinic group labs systems
    technologies software foundation ministry department agency council company partners studio
    studios airlines airways motors industries capital consulting logistics museum club team"""
)
PLACE_WORDS = words(
    """city street road avenue lane square park lake river mount mountain mountains island islands
    beach bay valley county state states kingdom republic airport station san saint st"""
)
SERVICE_WORDS = words(
    """service svc api app server database db queue worker gateway proxy cluster pipeline cache
    bucket scheduler dashboard frontend backend module library package repo repository job bot sdk
    microservice daemon broker portal"""
)
# These are often typed in lower case, and are no ordinary words.
TECHNOLOGIES = words(
    """redis postgres postgresql mysql mariadb sqlite mongodb dynamodb cassandra elasticsearch
    opensearch clickhouse bigquery kafka rabbitmq sqs s3 aws gcp azure kubernetes k8s docker
    terraform ansible nginx graphql grafana prometheus datadog github gitlab jira jenkins heroku
    vercel cloudflare django fastapi npm pnpm webpack vite pytest eslint typescript javascript
    python kotlin golang linux ubuntu debian macos neovim memcached node.js next.js vue.js"""
)
EXTENSIONS = words(
    """py pyi js jsx ts tsx mjs rs go java kt rb php c h cc cpp hpp cs swift scala sh sql html css
    scss vue md rst txt json jsonl yaml yml toml ini cfg conf env lock xml csv tsv pdf docx xlsx
    pptx png jpg svg proto tf ipynb log zip gz gradle"""
)
FILE_NAMES = words("makefile dockerfile readme gemfile procfile jenkinsfile codeowners changelog")

PEOPLE_ROLES = words(
    """mother father parent sister brother sibling wife husband spouse partner girlfriend boyfriend
    fiance son daughter child baby aunt uncle cousin niece nephew grandmother grandfather grandson
    granddaughter stepmother stepfather stepson stepdaughter mother-in-law father-in-law
    sister-in-law brother-in-law ex ex-wife ex-husband friend neighbour roommate landlord manager
    colleague mentor assistant intern cofounder doctor dentist therapist lawyer accountant teacher
    tutor coach trainer nanny vet advisor supervisor lead ceo cto cfo founder"""
)
GROUP_ROLES = words("team company employer client school university bank gym band")
PET_ROLES = words("dog cat rabbit parrot hamster horse turtle pet")
ROLE_SYNONYMS = {
    synonym: role
    for role, synonyms in {
        "mother": "mum mom mummy mommy mama mam",
        "father": "dad daddy papa",
        "grandmother": "grandma granny gran nana",
        "grandfather": "grandpa grandad granddad",
        "sister": "sis",
        "brother": "bro",
        "husband": "hubby",
        "aunt": "auntie",
        "child": "kid children",
        "fiance": "fiancé fiancée fiancee",
        "friend": "buddy pal",
        "neighbour": "neighbor",
        "roommate": "flatmate housemate",
        "landlord": "landlady",
        "manager": "boss",
        "colleague": "coworker co-worker teammate",
        "cofounder": "co-founder",
        "doctor": "gp physician",
        "lawyer": "attorney solicitor",
        "dog": "puppy pup",
        "cat": "kitten",
    }.items()
    for synonym in synonyms.split()
}
# A question about one of these may be answered by what is known of the others.
RELATED_ROLES = {
    "parent": "mother father",
    "sibling": "sister brother",
    "child": "son daughter baby",
    "spouse": "wife husband partner",
    "partner": "wife husband spouse girlfriend boyfriend fiance",
    "wife": "spouse partner",
    "husband": "spouse partner",
    "pet": "dog cat",
    "company": "employer",
    "employer": "company",
}
# These leave a role the same role, where "former" would not.
ROLE_MODIFIERS = words(
    """older younger elder oldest eldest youngest little big baby twin best close good dear new
    current own lovely line direct team tech engineering product project family two three"""
)
