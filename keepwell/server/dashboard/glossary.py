"""What the service's terms mean, for a person who has not read the code."""

from keepwell.importers.detection import FORMATS

IMPORT_OPTIONS = {
    "project": "Project",
    "document": "It is a document",
    "source": "Someone else wrote it",
    "format": "Format",
    "encoding": "Encoding",
    "date_order": "Date order",
    "from_user": "Whose memories",
    "include_forgotten": "Bring back what I forgot",
    "team": "Share with the team again",
    "keep_released": "It is my own export",
}
"""The label of each one's control."""
IMPORT_FORMATS = tuple(FORMATS)
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
}
ARGUMENTS = {
    "content": "the text",
    "expires_at": "the expiry date",
    "happens_at": "“Happens on”",
    "valid_from": "“True from”",
    "since is later than until": "“From” is later than “To”",
    "pass --source user": "tick “I wrote it myself”",
    "as_of": "“As of”",
    "max_tokens": "the token budget",
}
"""As the service's messages name them."""
CANDIDATES = {
    "keyword": "Found by keyword",
    "vector": "Found by meaning",
    "graph": "Found through the graph",
    "listed": "Listed, since the question names no subject",
    "gathered": "Scored",
    "relevant": "On topic",
    "best": "Among the best",
    "distinct": "Not a repeat",
    "strong": "Strong enough",
    "limited": "Within the limit",
}
LEFT_OUT = {
    "superseded": "Superseded: it is no longer true.",
    "expired": "Expired.",
    "archived": "Archived: it has faded.",
    "scheduled": "Scheduled: it isn't true yet.",
    "held": "Held until you release it.",
    "project": "Another project's.",
    "agent": "Another agent's.",
    "isolated": "This project is isolated from what applies everywhere.",
    "type": "Not of the sort that was searched.",
    "then": "Not true on that date.",
    "listed": "Not among what that sort of question lists.",
    "gathered": "Below the cut: no search had it among its closest.",
    "relevant": "Below the cut: too far from the question.",
    "best": "Below the cut: too many others score higher.",
    "distinct": "It repeats a better match.",
    "strong": "Below the cut: too weak a match.",
    "limited": "Below the cut: past the limit on results.",
    "budget": "Over the token budget.",
}
VERDICTS = {
    "supersedes": "The later takes the earlier's place",
    "conflicts": "They may conflict",
    "repeats": "They say the same",
    "compatible": "Both can be true",
}

STAGES = {
    "read query": "Finds dates, names and identifiers in it.",
    "embed query": "Turns its meaning into a vector.",
    "graph": "Follows relations from the names in it.",
    "keyword": "Gathers what shares its words.",
    "vector": "Gathers what is nearest in meaning.",
    "match": "Compares each candidate with the query.",
    "fuse": "Weighs the signals, and drops what is off topic.",
    "rerank": "Has a second model read the best candidates.",
    "select": "Takes the best, without repeats.",
    "everything else": "Loads models, opens the store and packs the answer.",
}
PARTS = {
    "vector": "Close in meaning.",
    "keyword": "Shares words with the query; rare ones count more.",
    "graph": "Related to a name in the query.",
    "identifier": "Holds a path, code or ticket that the query names.",
    "quoted": "Holds the query word for word.",
    "date": "From the time that the query names.",
    "speaker": "By, or about, whom the query names.",
    "reply": "Answers a question that matches.",
    "nearby": "This turn or a neighbour matches.",
    "thread": "Its conversation matches.",
    "window": "The query's words are in the turns around it.",
    "tells_when": "Gives a time, and the query asks for one.",
    "tells_time": "Mentions a time.",
    "opens": "Opens its conversation, where people bring their news.",
    "short": "A short turn says little.",
    "long": "A long turn can match by accident.",
    "assistant": "Said by an assistant, not by you.",
    "reranker": "The second model's opinion.",
    "lift": "Raised, so that turns don't bury the memory.",
    "time": "Its date fits the question, or has passed.",
    "whose": "About someone else, and the question is about you.",
    "recency": "Recent, or still strong.",
    "importance": "Marked as more or less important.",
}
