"""The seeded tests are quick by default. `GATEDECK_TEST_SEEDS=N`, or `FIRST-LAST`, makes a longer run."""

import os

_first, _, _last = os.environ.get("GATEDECK_TEST_SEEDS", "").rpartition("-")
IS_LONG = bool(_last)


def seeds(usual):
    return range(int(_first or 0), int(_last or usual))
