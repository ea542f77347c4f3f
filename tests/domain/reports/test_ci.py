from gatedeck.domain.reports.ci import github_annotations
from gatedeck.domain.workspace import Workspace


def test_errors_in_definitions_are_annotated_before_unmet_gates(repo):
    repo.files("a").mission("gates: {t: ls}").write("MUSTS.yml", "[")
    first, *_, last = github_annotations(Workspace.open(repo.root).board(), "")
    assert "file=MUSTS.yml" in first
    assert "M/t" in last
