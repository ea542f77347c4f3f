"""Passes on to tox's commands what makes them report. Tox drops the variables that it does not know."""

import os
from contextlib import suppress
from functools import wraps
from typing import Any

_FOLDER = os.path.dirname(__file__)


def patch(module: Any, make_report: Any) -> None:
    initialise = module.ExecuteRequest.__init__

    @wraps(initialise)
    def initialise_with_variables(request: Any, *arguments: Any, **options: Any) -> None:
        initialise(request, *arguments, **options)
        with suppress(AttributeError, KeyError):
            reports = os.environ["GATEDECK_TEST_REPORTS"]
            path = os.pathsep.join(filter(None, [_FOLDER, request.env.get("PYTHONPATH")]))
            request.env = dict(request.env, GATEDECK_TEST_REPORTS=reports, PYTHONPATH=path)

    module.ExecuteRequest.__init__ = initialise_with_variables
