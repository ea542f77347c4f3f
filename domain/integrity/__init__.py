"""Does the runs of the integrity gate: the base's checks on the new code, and the new tests on the base's code."""
