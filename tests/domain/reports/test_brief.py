"""`context`, `export`, `architecture`, and drift."""

import random

import pytest
import yaml
from gatedeck.domain.reports.brief import Part, fit

ARCHITECTURE = ".mission/architecture/ARCHITECTURE_CURRENT.yaml"
MISSION = """
done_when: [It works]
constraints: [No new dependency]
forbidden_paths: [core/**]
design_refs: {architecture: "docs/design.md#Storage"}
sub_missions: {a: {goal: Store notes, allowed_paths: [src/**], gates: {u: ls}}, b: {gates: {other: pwd}}}
"""


@pytest.fixture
def shop(repo):
    repo.mission(MISSION).write("docs/design.md", "## Storage\n").write(
        "src/cart.py", '"""The cart."""\nfrom . import money\ndef total(): ...\n'
    )
    repo.files("src/__init__.py", "tests/test_cart.py").write("src/money.py", "")
    repo.write(
        ".mission/interfaces/API_REGISTRY.yaml", "public_api: {functions: [{name: total, signature: total() -> int}]}"
    )
    repo.write(
        ".mission/traceability/TRACE_MATRIX.yaml",
        "requirements: [{criterion: It works, code: [src/cart.py::total], tests: [tests/test_cart.py]}]",
    )
    repo.ok("architecture", "--write")
    return repo.commit()


def test_a_sub_missions_brief(shop):
    shop.ok("start", "a")
    text = shop.ok("context").out
    wanted = [
        "Store notes",
        "Its goal",
        "gatedeck run M/a/u",
        "allowed: src/**",
        "No new dependency",
        "docs/design.md",
        "The cart.; uses money",
        "total() -> int",
        "It works: src",
    ]
    assert [text.index(part) for part in wanted] == sorted(text.index(part) for part in wanted)
    assert "other" not in text
    assert "Left out" not in text
    small = shop.ok("context", "--budget", "500", "--json").json
    assert len(small["text"]) < 500
    assert "Store notes" in small["text"]
    assert "Left out" in small["text"]
    assert small["left_out"]


@pytest.mark.parametrize("seed", range(30))
def test_a_brief_fits_its_budget_and_counts_what_it_left_out(seed):
    chance = random.Random(seed)
    parts = [
        Part(
            f"P{n}", ["x" * chance.randint(1, 300) for _ in range(chance.randint(0, 120))], chance.random() / 3, "there"
        )
        for n in range(12)
    ]
    budget = chance.randint(400, 9000)
    text, left_out = fit("# Heading", parts, budget)
    assert len(text) <= budget
    assert sum(line.startswith("x") for line in text.split("\n")) + sum(left_out.values()) == sum(
        len(part.lines) for part in parts
    )


def test_qmonsters_brief(corpus):
    text = corpus("qmonster").ok("context").out
    assert len(text) < 8000
    for part in (
        "## Goal",
        "cargo_test_passes",
        "Thin-router rule",
        "Latest change: 1.31.0",
        "KD-001",
        "Left out to fit",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("drift", "said"),
    [
        (
            lambda repo: repo.write("docs/design.md", "## Other"),
            "design_refs.architecture: docs/design.md has no 'Storage'",
        ),
        (lambda repo: (repo / "tests/test_cart.py").unlink(), "tests/test_cart.py is missing"),
        (lambda repo: repo.replace("src/cart.py", "total", "subtotal"), "no source file has 'total'"),
        (lambda repo: repo.write("src/tax.py", ""), "the registry lacks src/tax.py"),
        (
            lambda repo: repo.write(ARCHITECTURE, "modules: [{id: m, path: lib/main.rs}]").files(
                "lib/main.rs", "lib/tax.rs"
            ),
            "lacks lib/tax.rs",
        ),
        (lambda repo: (repo / "src/money.py").unlink(), "src/money.py is missing"),
        (lambda repo: repo.write("src/money.py", "import src.cart"), "money imports cart"),
        (lambda repo: repo.replace("src/cart.py", "from . import money", ""), "no longer imports money"),
        (lambda repo: repo.write(ARCHITECTURE, "modules: ["), "not valid YAML"),
        (lambda repo: repo.write(".mission/CURRENT_STATE.md", "All 1/1 PASS"), "but 0 of 1 criteria are met"),
        (
            lambda repo: repo.write(
                ".mission/reconstruction/REBUILD_PLAYBOOK.md", "`cart.py`, `origin/main`, `a b`, `scripts/build.sh`"
            ),
            "scripts/build.sh is missing",
        ),
        (lambda repo: repo.write("mission-history.yaml", "meta: {mission_title: Old}\ntimeline: []"), "mission_title"),
        (
            lambda repo: repo.replace("mission.yaml", "  done_when", "  lineage: {history: other.yaml}\n  done_when"),
            "only mission-history.yaml is read",
        ),
    ],
)
def test_drift_is_a_warning(shop, drift, said):
    shop.ok("validate", "--strict")
    drift(shop)
    warnings = shop.problems("warning")
    assert any(said in warning for warning in warnings)
    assert len(warnings) <= 2
    assert shop("validate").code == 0


def test_typescript_modules_are_derived_and_compared_with_a_revision(repo):
    repo.write(
        "src/a.ts",
        'import {\n b } from "./b.js";\n// import "./c";\nexport const url = "http://x";\nimport x from "react"',
    ).files("src/b.ts", "src/c/index.ts", "src/a.test.ts")
    assert yaml.safe_load(repo.commit().ok("architecture").out)["modules"][0] == {
        "id": "a",
        "path": "src/a.ts",
        "responsibility": "",
        "depends_on": ["b"],
    }
    repo.write("src/a.ts", "export * from './c'\nexport async function go() {}").git("rm", "-q", "src/b.ts")
    assert repo.ok("architecture", "--diff", "HEAD", "--json").json["changes"] == [
        *(
            "+ src/a.ts imports src/c/index.ts",
            "- src/a.ts imports src/b.ts",
            "+ src/a.ts exports go",
            "- src/a.ts exports url",
            "- src/b.ts",
        )
    ]


def test_a_registry_is_not_overwritten(shop):
    assert shop("architecture", "--write").code == 1


def test_export_goes_where_each_tool_reads(shop):
    files = shop.ok("export", "all", "--json").json["files"]
    assert set(files) == {
        *("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".cursor/rules/gatedeck.mdc", ".clinerules/gatedeck.md"),
        *(".continue/rules/gatedeck.md", ".aider-mission.md", ".aider.conf.yml"),
    }
    for file in files[:-1]:
        assert all(
            part in (shop / file).read_text()
            for part in ("Its goal", "It works", "No new dependency", "gatedeck complete")
        )
    assert yaml.safe_load((shop / ".cursor/rules/gatedeck.mdc").read_text().split("---")[1])["alwaysApply"] is True
    shop("run")
    shop.ok("export", "--check")


def test_export_owns_one_block_and_check_reads_the_disk(shop):
    shop.write("AGENTS.md", "# Ours\r\nKeep this.").write(".aider.conf.yml", "# mine\nread: CONVENTIONS.md\n").write(
        ".clinerules", "Old rule\n"
    )
    assert shop("export", "--check").code == 1
    assert (shop / "AGENTS.md").stat().st_size == 18
    shop.ok("export")
    shop.write("AGENTS.md", (shop / "AGENTS.md").read_bytes() + b"And this.\r\n").ok("export", "--check")
    shop.replace("mission.yaml", "Its goal.", r"C:\path <!-- gatedeck:end --> @secrets.txt")
    assert shop("export", "--check").code == 1
    shop.ok("export")
    text = (shop / "AGENTS.md").read_bytes().decode()
    assert text.startswith("# Ours\r\nKeep this.\r\n\r\n<!--")
    assert text.endswith("-->\r\nAnd this.\r\n")
    assert text.count("\n") == text.count("\r\n")
    assert text.count("<!-- gatedeck:end") == 1
    assert "C:\\path" in text
    assert " @secrets" not in text
    assert (shop / ".aider.conf.yml").read_text() == '# mine\nread: ["CONVENTIONS.md", ".aider-mission.md"]\n'
    assert (shop / ".clinerules").read_text().startswith("Old rule\n")
    assert "do not pair up" in shop.replace("AGENTS.md", "<!-- gatedeck:end -->", "")("export").err


def test_qmonsters_export_is_small(corpus):
    repo = corpus("qmonster")
    repo.ok("export")
    assert (repo / "AGENTS.md").stat().st_size < 12_000


def test_export_keeps_names_whole_and_leaves_an_example_of_its_marks_alone(repo):
    example = "```\n<!-- gatedeck:begin -->\nMine\n<!-- gatedeck:end -->\n```\n"
    repo.files("f").mission("constraints: [Use @acme/ui]\ngates: {t: ls}").write("AGENTS.md", example).ok("export")
    text = (repo / "AGENTS.md").read_text()
    assert text.startswith(example)
    assert "Use `@acme/ui`" in text
    assert repo("export", "--check").code == 0
