"""Expected failures. Each message is one line: what failed, where, and what to do."""


class EsCmrmError(Exception):
    """The base of every failure that a user can put right."""


class UsageError(EsCmrmError):
    """The options contradict each other, or one that is needed is missing."""


class InputError(EsCmrmError):
    """A store, label file or log cannot be used."""


class PictureError(InputError):
    """One picture cannot be read. The message is the reason, without the path."""


class ModelError(EsCmrmError):
    """A model cannot be trained, found or opened."""


class EngineError(EsCmrmError):
    """The engine is unreachable or has refused a request."""


class QueryError(EsCmrmError):
    """A query holds no word that the index knows."""
