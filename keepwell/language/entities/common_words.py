"""Telling an ordinary word from a name, where a capital letter only opens a sentence."""

from keepwell.language.entities.lexicon import FUNCTION_WORDS, words

# Base forms only. Words that are often names ("mark", "bill", "grace") are left out.
_COMMON = words(
    """accept access account act add address admin advice afternoon age agree air alert allergic
    allergy allow amaze animal answer app apply approve area argue arrive art article ask asset
    attend audit auth author avoid awesome baby back backend backlog backup bad bake balance base
    batch battery beer begin believe best better big bike bird birthday block blood blue board body
    book born boss branch bread break breakfast bring browser budget bug build bump bus business
    busy button buy cache call camp cancel car card care career case cash cat catch cause chance
    change charge chat check checkout cheer cheese chess child children chocolate choice choose city
    class clean clear click client climb close cloud code coffee cold color colour come command
    comment commit company compare config confirm congrats connect consider contact content context
    continue contract cook cool copy cost count course cover coverage crash create credit current
    custom customer cut cycle dairy dance dark data database date day deadline deal dear debug
    decide default delete deliver demo depend deploy design detail dev develop diet dinner disable
    discuss disk dislike doc document dog domain done door download draft draw dream dress drink
    drive drop due early easy eat edit email employ enable end endpoint energy engineer enjoy ensure
    entry error evening event exam example excite exercise expect expense explain export fact fail
    failure family fan fast favorite favourite feature fee feedback feel fetch field file film final
    finance find fine finish fish fit fix flag flaky flight fly focus folder follow food football
    forget form format free fresh friend frontend fruit full fun funny future game garden general
    get gift give glad global gluten go goal golf good gotta great green group grow guess guest
    guitar gym habit haha half handle happen happy hard hate head health hear heat help high hike
    hire history hmm hobby hold holiday home homework hope host hot hotel hour house huge idea image
    imagine import important include index info input install interest internal internet interview
    invoice issue item jazz job join keep key kid kind know language laptop large late latency later
    launch law lead learn leave legacy legal lesson level library life light limit line link lint
    list listen live load local lock log login long look lose lot love low luck lunch machine mail
    main maintain make manage manual map market master meal mean meat medicine meet member memory
    menu merge message method metric migrate milk mind minor minute miss mobile mock mode model
    module money monitor month morning move movie music name nature need network new news nice night
    normal note number nut offer office old online open order output outage overall own owner
    package page pain paint paper parent park part party pass password past pasta patch path pay
    payroll peanut people person pet phone photo piano pick picture pin pipeline pizza place plan
    plant platform play plus point policy port post pottery power practice prefer prepare pretty
    price print priority privacy private problem process prod product profile program progress
    project promise proud public publish pull push put query question queue quick rain rate read
    ready real reason rebase receive recipe record red refactor refund release rely remember remind
    remote remove rename rent repeat replace reply repo report request require research reset
    resolve response rest restart result retry return revenue review ride right risk road role roll
    rollback rollout room root rotate route routine rule run safe salary sale same save say scale
    schedule schema school scope score screen script search season secret security see seem sell
    send server service set setup share ship shop short show sign simple sing site size skip sleep
    slow small snow soccer social software song soon sort sound source space speak special speed
    spend sport sprint staff stage standard standup start state status stay step stop storage store
    story stress strict student study stuff style success sugar suggest summary summer super support
    suppose sure swim switch sync system tab table tag take talk target task tax tea teach team tell
    template tennis term test text therapy thing think ticket time timeout tip title together token
    tool top topic total track traffic train travel treat trip true trust try turn type unit update
    upgrade upload usage use value vegan vegetarian verify version video view visit volunteer wait
    wake walk want warn watch water way wear weather web website wedding week weekend welcome
    whatever wine winter wish woman wonder word work workflow workout world worry wrap write wrong
    year yoga young"""
)
_INFLECTIONS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ly", ""))
_DERIVED = words(
    """tion tions sion sions ment ments ness ity ities ship ance ence ancy ency ous ful less able
    ible ical ally tely ntly usly sely ology ism ized ised ated ted ned ked ped ged sed ched ers"""
)
_ENDINGS = (*_DERIVED, "ing", "ings")
# Shorter words with those endings are often names: Ming, Ted, Amity.
_SHORTEST_DERIVED = 6


def is_common(word: str) -> bool:
    """Whether a lower-case word is, or looks like, ordinary English."""
    if word in _COMMON or word in FUNCTION_WORDS:
        return True
    if "-" in word:
        return any(part in _COMMON or part in FUNCTION_WORDS for part in word.split("-"))
    if len(word) >= _SHORTEST_DERIVED and word.endswith(_ENDINGS):
        return True
    return any(
        word.endswith(ending) and word.removesuffix(ending) + base in _COMMON
        for ending, base in (*_INFLECTIONS, ("ing", ""), ("ing", "e"))
    )
