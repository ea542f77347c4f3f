import pytest
from gatedeck.domain.model.patterns import matches_all_inside, may_match_inside
from gatedeck.domain.sources.common.globs import gitignore_glob


@pytest.mark.parametrize(
    ("patterns", "some", "every"),
    [
        ("**", True, True),
        ("deps/", True, True),
        ("lib", True, True),
        ("deps/*", True, True),
        ("deps/lib/**", True, True),
        ("*.py", True, False),
        ("setup.cfg", True, False),
        ("deps/lib/a.py", True, False),
        ("*/*/src/**", True, False),
        ("deps/**/*.py", True, False),
        ("** !*.md", True, False),
        ("** !deps/lib/** deps/lib/a", True, False),
        ("/setup.cfg", False, False),
        ("/*.py", False, False),
        ("deps/*.py", False, False),
        ("deps/library/**", False, False),
        ("*/other/**", False, False),
        ("** !deps/lib/**", False, False),
    ],
)
def test_what_patterns_mean_for_a_folder(patterns, some, every):
    globs = tuple(map(gitignore_glob, patterns.split()))
    assert may_match_inside(globs, "deps/lib") == some
    assert matches_all_inside(globs, "deps/lib") == every
