"""Text for messages and spreadsheets."""

from collections.abc import Iterable


def inert(cell: object, lead: str = "'") -> object:
    """A cell that a spreadsheet will not run: one that starts like a formula gets `lead` first."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"{lead}{cell}" if risky else cell


def counted(count: int, noun: str) -> str:
    """`1 picture`, or `1,200 pictures`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Iterable[str], most: int = 3) -> str:
    """The start of a list, for a message."""
    names = list(names)
    separator = "; " if any("," in name for name in names[:most]) else ", "
    return separator.join(names[:most] + ["…"] * (len(names) > most))
