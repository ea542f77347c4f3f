"""The test runners that gatedeck knows."""

from gatedeck.domain.testing.runner import Runner
from gatedeck.domain.testing.runners.cargo import Cargo
from gatedeck.domain.testing.runners.go import Go
from gatedeck.domain.testing.runners.junit import AnyJUnitReport, MavenAndGradle
from gatedeck.domain.testing.runners.nextest import Nextest
from gatedeck.domain.testing.runners.node import Node
from gatedeck.domain.testing.runners.python import Python

RUNNERS: list[Runner] = [Python(), Node(), Go(), Cargo(), Nextest(), MavenAndGradle()]
# The others can write JUnit XML too, so this is asked only if none of them has results.
FALLBACK: Runner = AnyJUnitReport()
