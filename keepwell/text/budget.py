"""Keeps replies within a token budget, without knowing the caller's tokenizer."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import regex

T = TypeVar("T")

# Errs on the high side: a short word is a token, and so is every few letters of a long one,
# every pair of digits, and each other mark.
_ASCII_TOKEN = regex.compile(r"[A-Z]?[a-z]{1,6}|[A-Z]{1,3}|[0-9]{1,2}|[!-~]{1}|\n| {2,4}")


def tokens(text: str) -> int:
    ascii_bytes = len(text.encode("ascii", "ignore"))
    other_bytes = len(text.encode(errors="replace")) - ascii_bytes
    counted = len(_ASCII_TOKEN.findall(text)) + math.ceil(other_bytes / 2)
    return max(counted, math.ceil(len(text) / 4))


def shorten(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: max(characters - 1, 0)].rstrip() + "…"


def pack(
    entries: Iterable[T], budget: int, cost: Callable[[T], int], halve: Callable[[T], T | None]
) -> tuple[list[T], bool]:
    """The leading entries that fit, and whether anything was left out.

    A first entry that is too large is cut down, since part of the best answer beats none.
    """
    packed: list[T] = []
    for entry in entries:
        if (price := cost(entry)) <= budget:
            packed.append(entry)
            budget -= price
            continue
        smaller = None if packed else halve(entry)
        while smaller is not None and cost(smaller) > budget:
            smaller = halve(smaller)
        return (packed if smaller is None else [smaller]), True
    return packed, False
