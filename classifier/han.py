"""The Han characters that mark a text as Chinese."""

import re

# For use within a regular expression's brackets.
HAN = "\u3400-\u9fff"
HAN_CHARACTER = re.compile(f"[{HAN}]")
