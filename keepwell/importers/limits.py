"""How much the readers accept. docs/importing.md states the same figures."""

MAX_FILE_BYTES = 4_000_000_000
MAX_FILES = 100_000
MAX_ZIP_INDEX_BYTES = 32_000_000
MAX_RATIO = 200
# Small files of repeated text compress very well and can do no harm.
RATIO_EXEMPT_BYTES = 16_000_000

MAX_LINE = 16_000_000
MAX_ENTRY = 32_000_000
MAX_ENTRY_VALUES = 1_000_000
MAX_DEPTH = 100

MAX_PROSE = 5_000_000
MAX_PROSE_LINES = 100_000
MAX_FRONT_MATTER = 16_000
MAX_REFERENCE_HOPS = 5

MAX_SORTS_LEFT_OUT = 40


def most_unpacked(packed: int) -> int:
    return max(RATIO_EXEMPT_BYTES, packed * MAX_RATIO)
