"""What went wrong with PostgreSQL, and what to do about it.

The driver's own messages are never shown, since they can quote a row or a connection option.
"""

import sqlalchemy as sa

LOST_AT_COMMIT = (
    "went away during the commit, so the change may or may not be saved; check, then try again"
)
UNREACHABLE = (
    "can't be reached; nothing was changed. Check that it is running and that "
    "KEEPWELL_DATABASE_URL is right, and try again"
)
BUSY = "is too busy; nothing was changed. Try again"
DEADLOCK = "40P01"

_FULL_HOUSE = "has no connection to spare; raise max_connections, or lower pool_size in the URL"
_DENIED = "refused the login; check the user and password in KEEPWELL_DATABASE_URL, and pg_hba.conf"
_DAMAGED = "is damaged; restore it from a backup"

# By SQLSTATE, or by its class.
_BY_CODE = {
    "08": UNREACHABLE,
    "25006": "is read-only; point KEEPWELL_DATABASE_URL at the primary server",
    "25P03": UNREACHABLE,
    "40": BUSY,
    "42501": "denies this role a privilege that it needs; make the role the database's owner",
    "53100": "is on a full disk; nothing was changed. Free some space and try again",
    "53": BUSY,
    "54000": "can't index a name or path that long; nothing was changed. Use a shorter one",
    "55P03": "is locked by another program; end its transaction and try again",
    "57014": "cancelled a statement; nothing was changed. Try again, or raise statement_timeout",
    "57": UNREACHABLE,
    "58": "could not read or write its files; see its log",
    "XX001": _DAMAGED,
    "XX002": _DAMAGED,
}
# A failure to connect has no code.
_BY_WORDING = {
    "password": _DENIED,
    "authentication": _DENIED,
    "pg_hba": _DENIED,
    'role "': _DENIED,
    "does not exist": "does not exist; create it with createdb, or correct KEEPWELL_DATABASE_URL",
    "too many": _FULL_HOUSE,
    "connection slots": _FULL_HOUSE,
    "ssl": "failed to agree on TLS; check sslmode and the certificates in KEEPWELL_DATABASE_URL",
    "invalid": "was given an option that it doesn't accept; correct KEEPWELL_DATABASE_URL",
}


def code_of(error: sa.exc.DBAPIError) -> str:
    return getattr(error.orig, "sqlstate", None) or ""


def problem_of(error: sa.exc.DBAPIError) -> str | None:
    """None for an error that only a change to Keepwell can remedy."""
    if code := code_of(error):
        return _BY_CODE.get(code) or _BY_CODE.get(code[:2])
    if error.connection_invalidated:
        return UNREACHABLE
    if error.statement is not None:
        return None
    said = str(error.orig).lower()
    return next((problem for words, problem in _BY_WORDING.items() if words in said), UNREACHABLE)
