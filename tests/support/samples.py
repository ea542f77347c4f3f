"""Sample files that several tests share."""

ENTRY = """\
  - change_id: {id}
    semantic_version: {version}
    change_sequence: {sequence}
    date: {date}
    author: a
    change_type: feature
    intent: Revision {id}
    persistence: permanent
    breaking: false
"""
GOOD = """\
mission:
  id: M
  title: Checkout
  goal: Move it.
  done_when:
    - text: Every test passes
      gate: tests
    - The receipt reads well
  forbidden_paths:
    - "core/**"
  gates:
    tests:
      run: make test
      paths: ["src/**"]
    readme: {file: README.md, contains: "## Install"}
  sub_missions:
    models:
      allowed_paths: ["src/**"]
      gates:
        unit: {run: pytest}
    routes:
      depends_on: [models]
      gates:
        unit: {run: pytest -q}
"""
