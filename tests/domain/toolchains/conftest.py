import json
import textwrap

import pytest
from gatedeck.domain.toolchains.detect import detect


@pytest.fixture
def draft(tmp_path):
    """Gives a function that writes a project and returns what is detected. A dict is written as JSON."""

    def write_and_detect(files, ignored=()):
        for path, content in (files | dict.fromkeys(ignored, "")).items():
            if isinstance(content, dict):
                content = json.dumps(content)
            if isinstance(content, str):
                content = textwrap.dedent(content).encode()
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        return detect(str(tmp_path), list(files))

    return write_and_detect


@pytest.fixture
def commands(draft):
    """Gives a function that writes a project and returns each drafted command by its name."""

    def by_name(files, ignored=()):
        return {check.name: check.run for check in draft(files, ignored).checks}

    return by_name
