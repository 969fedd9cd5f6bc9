"""The errors that idme raises on purpose."""


class InputError(ValueError):
    """The input is wrong. The message says where, what, and what would be right."""


class EvaluationError(ValueError):
    """The tables are well formed, but the formula has no value on them."""


class RankError(EvaluationError):
    """A matrix of the formula lacks the rank that its condition asks for."""


class TooLargeError(Exception):
    """An exact check would need too large a table. Its caller goes on without it, so users never see this."""
