- id: gatedeck
  name: gatedeck definitions, fences and forbidden paths
  entry: gatedeck hook commit
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: gatedeck-check
  name: gatedeck gates
  entry: gatedeck check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
