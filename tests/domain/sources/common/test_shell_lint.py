import json

import pytest


@pytest.mark.parametrize(
    ("script", "is_warned"),
    [
        ("[[ -f a ]]\nls", True),
        ("[[ -f a || -f b ]]\nls", True),
        ("(( 1 > 2 ))\nls", True),
        ("ls\n[[ -f a ]]", False),
        ("[[ -f a ]] || exit 1\nls", False),
        ("if [[ -f a ]]; then ls; fi\nls", False),
        ("[ -f a ]\nls", False),
    ],
)
def test_a_test_that_old_bash_goes_past_is_a_warning(repo, script, is_warned):
    repo.files("a").mission(f"gates: {{t: {json.dumps(script)}}}")
    assert any("macOS" in warning for warning in repo.problems("warning")) == is_warned
