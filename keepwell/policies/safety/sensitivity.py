"""Labels text that touches on health, money, beliefs and other private parts of a life."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field, field_validator

from keepwell.domain import Refused, Section
from keepwell.policies.safety.word_patterns import Grammar, Words, plain

Action = Literal["keep", "refuse"]

_PEOPLE = """i he she we user wife husband partner son daughter mom mum dad mother father brother
    sister friend parents family"""

# A word that software also uses (health, diagnose, race, party, broker) counts only in a
# phrase, or beside a person.
_CLASSES = {
    "OWNER": "my his her our their users wifes husbands sons daughters moms dads mothers fathers",
    "PERSON": _PEOPLE,
    "IS": "im hes shes identify_as identifies_as raised "
    + " ".join(f"{who}_{be}" for who in _PEOPLE.split() for be in ("am", "is", "are", "was")),
    "HAS": "have has had ive got get gets suffer+ battling",
    "ILLNESS": """allergy allergies allergic anaphylaxis anaphylactic asthma asthmatic diabetes
        diabetic prediabetic cancer tumor+ tumour+ leukemia lymphoma epilepsy epileptic seizure+
        migraine+ arthritis hypertension celiac coeliac crohns ibs hiv hepatitis herpes covid
        dementia alzheimers parkinsons sclerosis eczema psoriasis insomnia apnea apnoea anemia
        anaemia anemic thyroid hypothyroidism endometriosis pcos fibromyalgia lupus pneumonia
        bronchitis concussion adhd autism autistic ptsd ocd bipolar schizophrenia dyslexia dyslexic
        anorexia bulimia suicidal depressed pregnant pregnancy miscarriage ivf infertility
        menopause alcoholism an_alcoholic overdose disease+ illness+ heart_attack panic_attack+
        eating_disorder self_harm lactose_intolerant gluten_intolerant lactose_intolerance
        chronic_pain back_pain blood_pressure blood_sugar blood_type cholesterol mental_health
        heart_condition medical_condition medical_history sprained""",
    "TREATMENT": """medication+ meds antidepressant+ antibiotic+ insulin epipen inhaler chemo
        chemotherapy dialysis surgery therapist psychiatrist psychotherapy physiotherapy oncologist
        cardiologist neurologist gynecologist dermatologist rehab hospitalized hospitalised
        wheelchair hearing_aid+ pacemaker birth_control metformin sertraline fluoxetine prozac
        zoloft lexapro adderall ritalin xanax warfarin statin+ lisinopril levothyroxine ozempic
        in_therapy physical_therapy""",
    "FAITH": """christian catholic protestant muslim jewish hindu buddhist sikh mormon atheist
        agnostic evangelical baptist methodist lutheran anglican sunni shia jain pagan quaker
        religious orthodox""",
    "LEANING": """democrat republican liberal conservative socialist communist libertarian
        progressive anarchist centrist marxist leftist tory left_wing right_wing pro_life
        pro_choice""",
    "ORIGIN": """black white asian latino latina latinx hispanic arab kurdish roma romani
        indigenous aboriginal maori biracial mixed_race caucasian african_american
        native_american jewish""",
}

_RULES = {
    "health": (
        "ILLNESS|TREATMENT",
        "diagnosed with",
        "HAS|OWNER ~1 depression|anxiety|disability|addiction|injury|injuries|flu|a_stroke|therapy",
        "OWNER doctor+|gp|prescription+|health !check+|endpoint+|probe+|bar|command",
        "IS ~1 deaf|blind|disabled|sober|sick|injured|ill|immunocompromised",
        "broke|fractured|injured|tore OWNER ~1 arm|leg|wrist|ankle|knee|hip|back|shoulder|acl",
        "take+|took|prescribed ~4 mg|pills|tablets",
    ),
    "finance": (
        "salary|mortgage+|bankrupt|bankruptcy|paycheck|payslip|alimony|401k|foreclosure|overdraft",
        "credit_score|net_worth|student_loan+|in_debt|card_debt|bank_balance|roth_ira|food_stamps",
        "OWNER ~1 income|savings|pension|loan+|rent|wage+|investments|finances|tax_return|taxes",
        "OWNER debt+|bonus|bank_account",
        "PERSON ~1 earn+|owe+ ~4 year|month|hour|dollars|euros|pounds|bank|irs|money|@amount",
        "PERSON make+|made ~2 @amount ~2 a|per|an year|month|hour",
    ),
    "politics": (
        "IS ~2 LEANING !about|with|in|when",
        "vote+ for? the? LEANING|democrats|republicans|labour|greens|tories|trump|biden|harris",
        "vote+ ~6 election+|referendum|president|primaries|brexit",
        "political views|beliefs|party|affiliation|leaning+|opinion+|campaign",
        "support+|member|joined|donate+|volunteer+|canvass+ ~3 democrats|republicans|tories",
        "democratic|republican|labour|conservative|green|communist|socialist|liberal party",
        "trade|labor|labour union",
        "IS a union member|rep|steward",
    ),
    "religion": (
        "IS ~2 FAITH !about",
        "practicing|practising|devout|observant|lapsed FAITH",
        "christianity|islam|judaism|hinduism|buddhism|catholicism|sikhism|atheism|ramadan|shabbat",
        "baptized|baptised|halal|keep_kosher|keeps_kosher|eat_kosher|eats_kosher|hijab|bible_study",
        "attend+|go|goes|going|went|OWNER ~2 church|mosque|synagogue|gurdwara|sunday_mass",
        "OWNER faith|religion|religious|pastor|rabbi|imam|priest",
        "PERSON ~1 pray+|believe_in_god|believes_in_god",
    ),
    "sexuality": (
        "gay|lesbian|bisexual|pansexual|asexual|homosexual|heterosexual|transgender|queer|lgbt",
        "lgbtq|polyamorous|intersex|sexual_orientation|gender_identity|sex_life|sexually",
        "IS ~1 trans|bi|nonbinary|non_binary",
        "IS straight .|,|and|but",
    ),
    "ethnicity": (
        "IS a|an|half? ORIGIN .|,|and|but|man|woman|person|american|british",
        "OWNER ~1 ethnicity|ethnic|racial|caste|ancestry|heritage",
        "of ~2 descent|ancestry",
    ),
    "legal": (
        "arrested|convicted|felony|misdemeanor|parole|dui|dwi|indicted|lawsuit|sued|suing",
        "criminal_record|restraining_order|on_probation|court_date|in_prison|in_jail|divorce+",
        "child_custody|custody_battle|custody_hearing|pleaded_guilty|pled_guilty",
        "OWNER lawyer|attorney|solicitor",
    ),
    "immigration": (
        "asylum|deported|deportation|green_card|immigration_status|residence_permit|work_permit",
        "work|student|spouse|h1b|1b visa",
        "OWNER visa expire+|application|status|renewal|interview",
        "IS a|an? undocumented|refugee|immigrant",
    ),
}
_GRAMMAR = Grammar(_CLASSES, _RULES)
LABELS = tuple(_RULES)


class SensitivityPolicy(Section):
    """The `[sensitive]` table."""

    default: Action = "keep"
    labels: dict[str, Action] = Field(default_factory=dict)

    @field_validator("labels")
    @classmethod
    def _labels_are_known(cls, labels: dict[str, Action]) -> dict[str, Action]:
        for label in labels:
            if label not in LABELS:
                raise ValueError(f'"{label}" is not a sensitive label; use {", ".join(LABELS)}')
        return labels


def sensitive_labels(text: str, policy: SensitivityPolicy) -> tuple[str, ...]:
    """The labels that apply, in the order of `LABELS`. Raises `Refused` if the policy says so."""
    labels = tuple(_GRAMMAR.matching(Words(plain(text))))
    require_kept(labels, policy)
    return labels


def require_kept(labels: Sequence[str], policy: SensitivityPolicy) -> None:
    refused = [label for label in labels if policy.labels.get(label, policy.default) == "refuse"]
    if refused:
        raise Refused(
            f"the policy refuses sensitive text about: {', '.join(refused)}; "
            "leave that out, or change [sensitive] in config.toml"
        )
