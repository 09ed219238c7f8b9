"""The package's one root exception."""


class Ik2linkError(ValueError):
    """Bad configuration or bad input. The message names the cause, and is fit to show to a user."""
