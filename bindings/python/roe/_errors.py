from typing import NamedTuple


class Place(NamedTuple):
    """A place in a text. Lines and columns count from 1."""

    file: str
    line: int
    column: int


class Error(Exception):
    """Bad input. Its text has the place, the cause, the line and a caret."""

    def __init__(self, message: str, cause: str = "", place: Place | None = None) -> None:
        super().__init__(message)
        self.cause = cause or message
        self.place = place
