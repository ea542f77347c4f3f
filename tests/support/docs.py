"""The examples in the manual, for the tests that run them."""

import re
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def examples(page):
    """Each fenced block that follows a line holding only a file's name in backticks, by that name."""
    return dict(re.findall(r"(?ms)^`([^`\n]+)`:\n\n```\w*\n(.*?)^```$", (PROJECT / page).read_text()))
