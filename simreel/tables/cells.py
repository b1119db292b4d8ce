"""Text in CSV cells that a spreadsheet will not run as a formula, and the way back."""

import re

# A spreadsheet that expects semicolons starts a new cell at each one, even within quotes.
_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""['"\s]{0,100}[=+\-@＝＋－＠]"""  # noqa: RUF001 (East Asian spreadsheets run the wide forms)


def guarded(text: str) -> str:
    """Return text with an apostrophe wherever a spreadsheet could see the start of a formula."""
    return re.sub(rf"{_START}(?={_FORMULA})", "'", text)


def unguarded(text: str) -> str:
    """Return the text that `guarded` was given."""
    return re.sub(rf"{_START}'(?={_FORMULA})", "", text) if "'" in text else text
