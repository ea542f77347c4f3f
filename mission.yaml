mission:
  id: GATEDECK
  title: gatedeck tells the truth
  goal: Never call work done that is not, lose nobody's data, and block no honest work.
  constraints:
    - Nothing under domain/ imports Textual or Rich, or prints.
    - A key and its command call the same action.
    - Timings belong in benchmarks/, never in tests.
  done_when:
    - {text: Every test passes, gate: tests}
    - {text: ruff and strict mypy find nothing, gate: lint}
  protected_paths: [Makefile, pyproject.toml, .ci/, tests/conftest.py]
  gates:
    lint:
      run: make lint
      paths: ["*.py", pyproject.toml, Makefile, .ci/]
    tests:
      run: make test
      # Both make the one virtual environment, if there is none.
      needs: [lint]
      exclude_paths: [screenshots/, benchmarks/]
