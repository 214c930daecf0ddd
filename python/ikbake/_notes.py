"""Errors and warnings, as Python has them."""

import warnings

from .reports import BakeReport, Note, Notes


class Error(Exception):
    """A wrong call, or an input, a clip or an output that failed.

    Attributes:
        notes: Every failure, with its kind, file and clip. The message gives the first.
        report: If the rest of a `bake` went on, what that did.
    """

    def __init__(self, notes: list[Note], report: BakeReport | None = None) -> None:
        super().__init__(notes, report)
        self.notes = notes
        self.report = report

    def __str__(self) -> str:
        others = len(self.notes) - 1
        return _line(self.notes[0]) + (f" (and {others} more in `notes`)" if others else "")


class IkbakeWarning(UserWarning):
    """Something odd that was worked around."""


def _line(note: Note) -> str:
    clip = note["clip"] and f"clip {note['clip']}"
    line = ": ".join(part for part in (note["file"], clip, note["message"]) if part)
    if options := note.get("options"):
        line += f" (see {', '.join(options).replace('-', '_')})"
    # A name from a file must not drive the terminal that shows a traceback.
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def announce(notes: Notes, report: BakeReport | None = None) -> None:
    """Issues the warnings at the caller of the caller, and raises the errors."""
    for warning in notes["warnings"]:
        warnings.warn(_line(warning), IkbakeWarning, stacklevel=3)
    if notes["errors"]:
        raise Error(notes["errors"], report)
