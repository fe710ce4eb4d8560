"""The error that users see."""


class ProcriskError(Exception):
    """Something that the user can put right. The message names the cause and the fix."""


class NoSuchTableError(ProcriskError):
    """A query names a table that the lake does not have."""
