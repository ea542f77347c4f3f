project:
  checks:
    lint:
      run: make lint
      paths: ["*.py", "*.pyi", pyproject.toml, Makefile, .ci/]
    tests:
      run: make test
      # Both make the one virtual environment, if there is none.
      needs: [lint]
      exclude_paths: [screenshots/, benchmarks/]
  protected_paths: [.ci/]
