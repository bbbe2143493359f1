"""Expected failures."""


class KeepwellError(Exception):
    """An expected failure. Its message says what was wrong and what to do, in one line."""


class InvalidInput(KeepwellError):
    """An argument or setting can't be used."""


class Outdated(InvalidInput):
    """What the caller saw, and meant to change, has changed since."""


class Refused(KeepwellError):
    """The policy forbids the request."""


class NotFound(KeepwellError):
    """Nothing in the caller's reach has that id or name."""


class StoreError(KeepwellError):
    """The store can't be read or written."""


class Contended(StoreError):
    """A write gave way to another and changed nothing, so the call can be repeated as it was."""


class ModelError(KeepwellError):
    """A model can't be prepared, loaded or run."""


class ModelNotReady(ModelError):
    """It is still being prepared, so the work should wait."""
