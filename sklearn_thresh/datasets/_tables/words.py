"""What tools call their columns."""

import re
from collections.abc import Iterable
from functools import lru_cache

ID_NAMES = frozenset(
    ["id", "ids", "uid", "uuid"]
    + [
        f"{row}{gap}id"
        for row in ("row", "doc", "document", "sample", "item", "image", "example")
        for gap in ("", "_", " ")
    ]
)
TAG_NAMES = ("tags", "labels", "tag", "label", "categories", "classes", "topics")
SCORE_NAMES = (
    *("scores", "score", "probabilities", "probability", "probs", "prob"),
    *("logits", "logit", "predictions", "confidence"),
)
FILE_NAMES = (
    *("filename", "file_name", "filepath", "file_path", "file", "path"),
    *("image", "image_name"),
)

# Each of these is matched by `mentions` against the single words of a name.
AN_ID = r"m?ids?|uu?id|identifiers?|idx|index|indices|codes?|keys?|uri"
A_LABEL = r"labels?|tags?|class(es)?|categor(y|ies)|topics?|names?|terms?|species"
A_SCORE = r"scores?|conf(idences?)?|prob(a?s?|abilit(y|ies))|logits?|pred(iction)?s?"
NO_SCORE = r"embeddings?|emb|features?|b?box(es)?|tokens?|mask|meta(data)?"
YES = (
    r"accept(ed)?|approved?|confirm(ed)?|correct|present|agreed?|relevant|valid|"
    r"pos(itive)?|submitted|completed?|done|annotated|label+ed|ok"
)
NO = (
    r"reject(ed)?|incorrect|wrong|absent|disagreed?|irrelevant|invalid|neg(ative)?|"
    r"negated|denied|declined"
)
SKIPPED = r"ignored?|skip(ped)?|discard(ed)?|cancell?ed"
OPEN = rf"{SKIPPED}|pending|draft|unsure|uncertain|unknown|maybe"
START, END = r"start|begin|onset", r"end|stop|offset"
A_TIME = rf"{START}|{END}|time(stamp)?|sec(onds?)?|frame|segment|chunk|window"
# A table with more columns has one for each label.
NARROW = 30


def leaf(name: str) -> str:
    """Return the last part of a nested name, such as "id" for "Meta.ID"."""
    return name.rpartition(".")[2].lower()


@lru_cache(maxsize=2**12)
def mentions(name: str, pattern: str) -> bool:
    """Tell whether a word of a name such as "displayNames" or "top_score" matches."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])
    return any(re.fullmatch(pattern, word.lower()) for word in words)


def by_name(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    """Return the name that is wanted most, and is nested least."""
    found = [name for each in wanted for name in names if leaf(name) == each]
    return min(found, key=lambda name: name.count("."), default=None)


def under(names: Iterable[str], parent: str) -> list[str]:
    """Return the names that are `parent`, or are nested in it."""
    return [name for name in names if f"{name}.".startswith(f"{parent}.")]
