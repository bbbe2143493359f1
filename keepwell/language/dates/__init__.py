"""Dates in English text: finding them, resolving relative ones, and when a statement holds.

`now` is always an aware datetime in the user's zone, and every result is in that zone.

No library fits. dateparser 1.5 takes over 200 ms to import and several a sentence. Both it and
parsedatetime 2.6 read dates into "may I use port 2024" and "we march on", and give an instant
where "May 2023" means a month.
"""

from keepwell.language.dates.mentions import DateMention, find_dates
from keepwell.language.dates.resolving import resolve_dates
from keepwell.language.dates.validity import stated_end, stated_start

__all__ = ["DateMention", "find_dates", "resolve_dates", "stated_end", "stated_start"]
