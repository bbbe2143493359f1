"""Verbs, grouped by what they imply for an earlier statement."""

from keepwell.language.contradiction.stems import stem, stems, words

AUXILIARIES = words(
    "am is are was were be been has have had do does did will shall should must can"
)

# "X moved to Y" and "we raised X to Y" both give X the value Y. The first group tells of a change
# even with no "to".
SWITCHING = stems(
    "switch change move migrate upgrade downgrade reschedule postpone rename relocate relicense"
)
# These give their value after other words than "to" as well: "extended through May".
ADJUSTING = stems("extend renew refinanced renegotiate reprice reset")
CHANGING = (
    SWITCHING
    | ADJUSTING
    | stems("""
    update bump raise increase lower reduce decrease cut extend shorten push delay shift transition
    convert port rewrite revert transfer reassign promote up slip rise grow adjust correct double
    hand pin scale shrink expand tighten relax fall climb trim rebuild rebrand halve revise amend
    lengthen widen narrow boost slash
""")
)
RESETTING = ADJUSTING | stems("reschedule relicense")
# "We replaced X with Y" ends X.
REPLACING = stems("replace swap trade exchange supersede succeed")
ORDERING_A_CHANGE = stems("switch replace rename")
STARTING = stems("""
    start begin become adopt resume buy get join hire choose pick decide accept turn marry enroll
    enrol land settle reach sign
""")
DECIDING = stems("decide agree choose")
CARRYING_OUT = DECIDING | stems("finish complete")
SCHEDULING = stems("plan schedule book")

# A verb that ends something, with the verbs whose statements it can end. None means most verbs.
_HOLDING = stems("have own drive ride use buy get be live rent")
_BELONGING = stems("work be join play sing volunteer study attend live")
_DOING = stems("work read watch write study learn train take do build prepare be attend")
ENDING: dict[str, frozenset[str] | None] = {
    **dict.fromkeys(
        stems("""stop quit drop ditch abandon cancel remove retire discontinue deprecate uninstall
            decommission delete disable scrap unsubscribe outgrow sunset cease end kill close
            lift revoke withdraw terminate""")
    ),
    **dict.fromkeys(stems("sell donate rehome"), _HOLDING),
    **dict.fromkeys(stems("leave resign"), _BELONGING),
    **dict.fromkeys(stems("finish complete graduate"), _DOING),
    **dict.fromkeys(stems("recover heal"), stems("have suffer be")),
    **dict.fromkeys(stems("fix resolve"), stems("have be work fail")),
    **dict.fromkeys(stems("pass"), stems("study prepare")),
    **dict.fromkeys(stems("separate divorce"), stems("date be live see call")),
}
# "Left Acme for Globex" names a successor.
GIVING_UP = stems("leave ditch")
DYING = stems("die")
# Nouns for one's tie to a thing. To end the tie is to end the thing: "my job at Acme".
TIES = stems("job position role membership subscription account contract lease support plan")

# A verb and its particle, with the plain verb that they mean.
PHRASAL = {
    (stem(verb), particle): stem(meaning)
    for verb, particle, meaning in (
        row.split(":")
        for row in words("""
            give:up:stop give:away:sell get:rid:remove cut:out:stop shut:down:remove
            phase:out:remove rip:out:remove move:off:drop migrate:off:drop move:on:switch
            come:down:change come:off:stop
            turn:off:disable turn:on:enable call:off:cancel go:up:change go:down:change
            go:back:switch roll:back:switch take:over:succeed take:up:start pass:away:die
            wrap:up:finish step:down:resign lay:off:resign pay:off:end break:up:separate
            split:up:separate wake:up:wake get:up:wake go:by:call go:with:choose settle:on:choose
            take:place:be rely:on:use depend:on:use work:out:exercise drop:out:leave
            trade:in:trade swap:out:swap move:out:leave grow:up:live pick:up:start
            move:away:drop switch:off:disable take:down:remove take:off:stop
        """)
    )
}

# Verbs that mean another verb, or its negation.
SYNONYMS = {
    **dict.fromkeys(stems("love enjoy adore"), stem("like")),
    **dict.fromkeys(stems("utilize utilise"), stem("use")),
    **dict.fromkeys(stems("permit"), stem("allow")),
    **dict.fromkeys(stems("need"), stem("require")),
    **dict.fromkeys(stems("name"), stem("call")),
    **dict.fromkeys(stems("reside"), stem("live")),
}
OPPOSITES = {
    **dict.fromkeys(stems("hate dislike detest loathe despise"), stem("like")),
    **dict.fromkeys(stems("avoid refuse"), stem("use")),
    **dict.fromkeys(stems("forbid forbidden prohibit ban disallow"), stem("allow")),
    **dict.fromkeys(stems("disable"), stem("enable")),
}

# What follows these is not asserted.
UNREAL = stems("""
    wish hope dream consider think wonder plan suggest propose say claim hear imagine suppose ask
    evaluate explore debate intend interview apply try pretend guess doubt recommend discuss
""")
WISHING = stems("want need look")
# Verbs that add little to their nouns, so that one may stand in for another.
LIGHT = stems("""
    be have use prefer go get do run happen take set want choose pick adopt follow start begin keep
    hold schedule build base power handle require become turn decide stand configure
""")
# One more object of these never displaces an earlier one.
COLLECTING = stems("""
    like know speak support include add import allow accept contain offer provide visit own collect
    learn play watch read implement install expose return handle cover check fix review buy see
    mention need validate create define document test ignore exclude skip enable
""")
# One can ship to several countries, and go to several classes.
REACHING = stems("ship sell deliver export travel fly go")
OPENING = stems("start begin open wake arrive")
CLOSING = stems("end finish close sleep leave expire")
NAMING = stems("call rename")
FAVOURING = stems("like want prefer")
FEELINGS = stems("like know miss admire")
# The phrase after these verbs' object is a value ("store logs in S3"), not a circumstance.
PLACING = stems("""
    store keep host deploy run track send put save write publish manage serve log hold back build
    format indent sign pay commute respond reply answer call address start end begin prefix suffix
    set limit cap wrap retain meet park bank upload handle generate sync cache point
""")
# A verb and the word that leads to its one value; "-" is the direct object.
SINGLE_VALUED = frozenset(
    (stem(verb), link)
    for verb, link in (
        row.split(":")
        for row in words("""
            start:with begin:with end:with prefix:with suffix:with host:on host:in host:at
            locate:in locate:at assign:to license:under set:to default:to live:in live:at live:on
            major:in call:- weigh:- cost:- earn:- write:in point:to park:in park:on park:at
            commute:by bank:with schedule:for expire:on expire:in drive:- respond:in reply:in
        """)
    )
)
# These have one object at a time, if the writer says that it is the present one.
OCCUPYING = stems("work focus read watch stay major study date")
# "Ana leads the team" says who the team's lead is.
HOLDING_A_ROLE = stems("own lead manage maintain head chair")

# Verbs that are seldom nouns, so that one at the start of a clause is not its subject.
PLAIN = stems("""
    use prefer like love hate dislike enjoy avoid live want need have go get take keep eat drink
    speak know own drive wear follow include require allow ensure write make add learn teach think
    say believe become begin happen contain provide expire listen depend rely weigh earn pay wake
    sleep smoke attend give put send buy sell choose die belong occur reside respond implement
    create define enable disable remove replace migrate join quit leave marry lose bring come
    maintain manage utilize apply tell see find feel meet serve retain accept adopt ask suffer
""")
# Verbs that are more often nouns: "Store file names in lower case", "Default page size is 20".
MOSTLY_NOUNS = stems("""
    name log test report code tag call change update result review order block default base target
    release cache
""")
KNOWN = (
    PLAIN
    | CHANGING
    | REPLACING
    | STARTING
    | SCHEDULING
    | UNREAL
    | LIGHT
    | COLLECTING
    | PLACING
    | OCCUPYING
    | HOLDING_A_ROLE
    | frozenset({*ENDING, *SYNONYMS, *OPPOSITES})
    | {verb for verb, _ in (*PHRASAL, *SINGLE_VALUED)}
    | stems("""
        commit merge release ship report cache target last open rent ride walk swim cook travel
        train exercise practice practise volunteer sing sit spend charge bill share subscribe
        retry connect talk communicate fly cycle jog coach employ enroll enrol emigrate mark
        approve authenticate encrypt compile lint squash rotate sync fail block code tag shop
        land lease meditate lift order cost weigh price receive generate trigger compress treat
    """)
) - {"up"}
