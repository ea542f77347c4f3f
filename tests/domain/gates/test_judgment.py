def test_a_human_is_shown_the_edits_from_before_the_start_that_the_verdict_covers(repo):
    repo.files("a", "b").mission("gates: {look: {judge: human, ask: Is it right}}").commit()
    repo.write("a", "early edit\n").ok("start", "M")
    work, _, earlier = repo.write("b", "late edit\n")("why", "look").out.partition("Other uncommitted edits")
    assert "+late edit" in work
    assert "+early edit" in earlier
