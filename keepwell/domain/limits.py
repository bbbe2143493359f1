"""The most that one call may carry."""

MAX_CONTENT = 200_000
MAX_QUERY = 8_000
MAX_TURNS = 500
MAX_TAGS = 32
MAX_NAME = 200
MAX_DATES = 100
