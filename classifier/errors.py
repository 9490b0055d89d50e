"""Errors meant for the person who gave the input. No Django here: `ml` and `files` raise them."""


def gettext_noop(message: str) -> str:
    """Mark a message for the catalogue. It is translated when it is shown."""
    return message


class UserError(ValueError):
    """Says what is wrong, where, and what to do.

    The template and its values stay apart, so that a page can show it in the reader's language:
    `UserError(gettext_noop("Row %(row)s has no text."), row=7)`.

    A value named `option` is the command-line option that would cure it. Only commands print it.
    """

    def __init__(self, template: str, /, **values: str | int | float) -> None:
        super().__init__(template % values)
        self.template = template
        self.values = values
