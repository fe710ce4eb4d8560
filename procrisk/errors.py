"""The error that users see."""


class ProcriskError(Exception):
    """Something that the user can put right. The message names the cause and the fix."""
