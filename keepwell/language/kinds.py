"""What kind of memory a text is, and whether it is about the person rather than the project.

Both answers fall back to the harmless one. A `fact` fades slowly, and a memory that is not
personal stays in the scope where it was written.
"""

import re
from functools import cache

from keepwell.domain import Kind
from keepwell.language import kind_cues as cues
from keepwell.text.sentences import sentence_texts

# A memory opens with its point, so the rest of a long one is not read.
_READ = 2_000
# Beyond this a text is a note, which may hold anything however it opens.
_LONGEST_PERSONAL = 500


_WORD = re.compile(r"[^\W_]+")


def infer_kind(text: str) -> Kind:
    """The kind that the text's opening plainly has, else `fact`. Never `insight`."""
    opening = text[:_READ]
    sentences = _sentences(opening)
    if not sentences:
        return "fact"
    if len(_pattern(cues.LISTED_STEP).findall(opening)) > 1:
        return "procedure"
    first = sentences[0]
    if any(_says(cues.CONSTRAINT, sentence) for sentence in sentences):
        return "identity"
    # A state is soon gone, so anything lasting beside it decides.
    if all(_is_passing(sentence) for sentence in sentences):
        return "state"
    if _says(cues.OCCUPATION, first) or (_says(cues.SELF, first) and not _mentions_work(first)):
        return "identity"
    return next((kind for kind, cue in cues.KINDS if _says(cue, first)), "fact")


def is_personal(text: str) -> bool:
    """Whether the whole text is about who the person is, and so may be seen in every project."""
    if len(text) > _LONGEST_PERSONAL:
        return False
    sentences = _sentences(text)
    if not sentences or any(_mentions_work(s) or _says(cues.ASIDE, s) for s in sentences):
        return False
    personal = [_says(cues.PERSONAL, sentence) for sentence in sentences]
    return personal[0] and all(
        plainly or _says(cues.ELABORATION, sentence)
        for plainly, sentence in zip(personal, sentences, strict=True)
    )


def _is_passing(sentence: str) -> bool:
    return _says(cues.PASSING, sentence) and not _says(cues.LASTING, sentence)


def _mentions_work(sentence: str) -> bool:
    # A job title says who someone is, although it is made of work's words.
    sentence = _pattern(cues.JOB_TITLE).sub(" ", sentence)
    if _says(cues.CODE, sentence):
        return True
    return any(
        word in cues.WORK_WORDS or word.removesuffix("s") in cues.WORK_WORDS
        for word in _WORD.findall(sentence.lower())
    )


def _sentences(text: str) -> list[str]:
    """The sentences in one voice: "The user's" reads "my", and "I'm" reads "I is"."""
    voiced = []
    for part in sentence_texts(text.replace("’", "'").replace("; ", "\n")):
        sentence = " ".join(part.split())
        for wording, plain in cues.VOICE:
            sentence = _pattern(wording).sub(plain, sentence)
        if _WORD.search(sentence):
            voiced.append(sentence)
    return voiced


def _says(cue: str, sentence: str) -> bool:
    return _pattern(cue).search(sentence) is not None


@cache
def _pattern(source: str) -> re.Pattern[str]:
    # Compiled on first use, to keep it off the start-up path.
    return re.compile(source, re.IGNORECASE)
