"""Reading mission.yaml: leniently, and never so that a gate is weakened."""

import random

import pytest
from long import seeds
from samples import GOOD


@pytest.fixture
def shop(repo):
    return repo.write("mission.yaml", GOOD).files("src/a.py").write("README.md", "## Install\n").commit()


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("forbidden_paths", "forbiden_paths", 9, "did you mean 'forbidden_paths'"),
        ("forbidden_paths", "Forbidden-Paths", 9, "did you mean 'forbidden_paths'"),
        ("forbidden_paths", "forbidden", 9, "did you mean 'forbidden_paths'"),
        ("  gates:\n    tests", "  gate:\n    tests", 11, "did you mean 'gates'"),
        ("  gates:\n    tests", "  checks:\n    tests", 11, "did you mean 'gates'"),
        ("contains:", "contain:", 15, "did you mean 'contains'"),
        ("run: make", "rnu: make", 13, "did you mean 'run'"),
        ("run: make", "command: make", 13, "did you mean 'run'"),
        ("depends_on", "depends", 22, "did you mean 'depends_on'"),
        ("      allowed_paths", "      paths", 18, "did you mean 'allowed_paths'"),
        ("      gates:\n        unit: {run: pytest}", "      run: pytest", 19, "no effect here"),
        (
            "      gates:\n        unit: {run: pytest}",
            "      gates:\n      unit: {run: pytest}",
            20,
            "looks like a gate",
        ),
        ("    readme:", "  readme:", 15, "looks like a gate"),
        ("    readme:", "      readme:", 15, "looks like a gate"),
        ("  sub_missions:\n", "sub_missions:\n", 16, "no effect here"),
        ('contains: "## Install"', "contains: ", 15, "has no value"),
        ('contains: "## Install"', 'contains: ""', 15, "must not be empty"),
        ("run: make test", 'run: " "', 13, "must not be empty"),
        ("run: make test", "run: make test\n      min: 80", 12, "does not go with"),
        ("run: make test", "run: make test\n      timeout: soon", 14, "number"),
        ("run: make test", "run: make test\n      run: ls", 14, "duplicate key 'run', first on line 13"),
        ("run: make test", "run: ! make test", 13, "quotes"),
        ("gate: tests", "gate: test", 6, "did you mean 'tests'"),
        ("The receipt reads well", "Receipt: reads well", 8, "put it in quotes"),
        ("[models]", "[modles]", 21, "did you mean M/models"),
        ("    models:\n", "    models:\n      depends_on: [routes]\n", 17, "cycle among M/models, M/routes"),
        ("[models]", "[routes]", 21, "cycle among M/routes"),
        ("    routes:", "    my routes/x:", 21, "cannot be a sub-mission's id"),
        ("    readme:", "    plan:", 15, "gatedeck adds"),
        ('"core/**"', '"*.{key,pem}"', 10, "braces"),
        ('"core/**"', '"core/[a"', 10, "not closed"),
        ('"core/**"', '"[z-a]"', 10, "bad pattern"),
        ('"core/**"', "'core\\keys'", 10, "separated by"),
        ('"core/**"', '"!core/**"', 9, "only takes away"),
        ('"core/**"', "*.key", 10, "quote"),
        ('"core/**"', "#core", 10, "needs quotes"),
        ("file: README.md", "file: ../README.md", 15, "inside the workspace"),
        ("      run: make", "\trun: make", 13, "tab"),
        ("  goal: Move it.", "<<<<<<< HEAD\n  goal: a\n=======\n  goal: b\n>>>>>>> x", 5, "conflict markers"),
        ("mission:\n", "schema_version: 2\nmission:\n", 1, "schema_version"),
    ],
)
def test_a_mistake_is_an_error_with_its_line_and_remedy(shop, old, new, line, said):
    shop.replace("mission.yaml", old, new)
    assert any(said in error and error.startswith(f"mission.yaml:{line}:") for error in shop.problems("error")), shop(
        "validate"
    ).out
    result = shop("check", "--json")
    assert (result.code, result.json["done"]) == (2, False)
    assert shop("run").code == shop("start", "M").code == 2
    assert shop.records() == []


def test_an_unknown_key_is_a_warning(shop):
    shop.replace("mission.yaml", "  title:", "  owner: me\n  x-team: blue\n  title:")
    assert shop.problems("warning") == [
        "mission.yaml:3: unknown key 'owner' is ignored; remove it, or start it with `x-`"
    ]
    assert (shop("validate").code, shop("validate", "--strict").code) == (0, 1)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n{text}\n\n---\n".replace("\n", "  \n\n").encode(),
        lambda text: text.replace('["src/**"]', "./src/**").rstrip().encode(),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(shop, saved):
    shop("run")
    before = {gate_id: gate["state"] for gate_id, gate in shop.gates().items()}
    shop.write("mission.yaml", saved(GOOD)).commit()
    assert {gate_id: gate["state"] for gate_id, gate in shop.clone().gates().items()} == before


def test_scalars_stay_text(repo):
    repo.write("mission.yaml", "mission:\n  id: 010\n  title: no\n  goal: 2026-13-45\n  done_when: [1.10, off]\n")
    [mission] = repo.files("a").ok("status", "--json").json["missions"]
    assert (mission["id"], mission["title"]) == ("010", "no")
    assert [criterion["text"] for criterion in mission["criteria"]] == ["1.10", "off"]


def test_anchors_and_merges_work(repo):
    repo.mission("gates:\n  a: &base {run: ls, timeout: 5}\n  b: {<<: *base, run: pwd}\n  c: true").files("f")
    assert [run["result"] for run in repo.ok("run", "--json").json["runs"]] == ["passed"] * 3


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("a: " + "[" * 100 + "]" * 100, "nested deeper"),
        ("a: " + "[" * 50_000, "nest"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)), "aliases"),
        (b"# " + b"x" * 17 * 2**20, "16 MiB"),
        ("mission: {title: café}".encode("latin-1"), "UTF-8"),
        ("", "is empty"),
        ("- a list", "not a map"),
        ("mission: {}\n---\nmission: {}", "second YAML document"),
    ],
    ids=range(8),
)
def test_an_unusable_file_is_refused_with_its_cause(repo, content, said):
    [error] = repo.write("mission.yaml", content).problems("error")
    assert said in error


def test_one_bad_file_leaves_the_rest_on_show(shop):
    shop.write(".mission/missions/bad.yaml", "mission: [").write(
        ".mission/missions/two.yml", GOOD.replace("  id: M\n", "")
    )
    result = shop("status", "--json")
    assert (result.code, [mission["id"] for mission in result.json["missions"]]) == (2, ["M", "two"])


def test_a_mission_id_is_used_once(shop):
    assert "taken by mission.yaml" in shop.write(".mission/missions/two.yaml", GOOD).problems("error")[0]


def test_unknown_is_never_green(repo):
    assert "gatedeck init" in repo("check").out
    assert repo("check").code == repo("status").code == 2
    repo.mission("version: 1").files("a")
    assert (repo("check").code, repo("complete").code, repo.state("completion")) == (1, 1, "error")
    repo.mission("gates: {unit: {run: 'true', paths: [scr/**]}}")
    assert (repo("run").code, repo("status").code, repo.state("unit")) == (1, 0, "error")
    assert repo("accept-risk", "unit", "--reason", "r", "--confirm").code == 1


def test_an_empty_fence_permits_nothing(repo):
    repo.mission("sub_missions:\n  a:\n    allowed_paths:\n    gates: {u: ls}").commit().ok("start", "a")
    assert repo.write("anything").state("a/scope") == "failed"


@pytest.mark.parametrize("seed", seeds(4))
def test_no_mutation_of_a_definition_crashes_a_command(shop, seed):
    chance = random.Random(seed)
    pieces = [
        "",
        ": ",
        "- ",
        "[",
        "{",
        "}",
        "*a",
        "&a ",
        "~",
        '"',
        "\n",
        "  ",
        "\x00",
        '"\\e"',
        "[[]]",
        "{a: {}}",
        "<<: ",
        "/",
    ]
    for _ in range(60):
        text = GOOD
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            end = chance.choice([at, at + 3, text.find("\n", at)])
            text = text[:at] + chance.choice(pieces) + text[end:]
        result = shop.write("mission.yaml", text)(chance.choice(["check", "validate", "report", "plan", "status"]))
        assert result.code in (0, 1, 2)
        assert "\x1b" not in result.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [("```yaml\nmission: {}\n```\n", "Markdown fence"), ("mission:\xa0\n  id: M\n  goal: G\n", "no-break space")],
)
def test_what_pasting_leaves_in_yaml_is_named(repo, text, cause):
    assert cause in repo.write("mission.yaml", text).problems("error")[0]


def test_a_capability_may_be_in_capitals(repo):
    assert repo.files("a").mission("gates: {t: {uses: Command, with: {run: ls}}}").ok("run").code == 0
