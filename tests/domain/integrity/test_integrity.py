"""Shortcuts are refused, honest work needs nobody, and a human decides a change of behaviour once."""

import json
import shutil
import sys

import pytest
from stand_in import StandIn, queue

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
PRICES = "def total(prices):\n    return sum(prices)\n\n\ndef discount(amount, percent):\n    return amount - amount * percent // 100\n"
DISCOUNT = "from shop import discount\n\n\ndef test_none():\n    assert discount(200, 0) == 200\n\n\ndef test_tenth():\n    assert discount(200, 10) == 180\n"
TOTAL = "from shop import total\n\n\ndef test_total():\n    assert total([2, 3]) == 5\n"
SETTINGS = '[project]\nname = "shop"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n'


def with_check(repo, command):
    return repo.write("gatedeck.yaml", json.dumps({"project": {"checks": {"tests": command}}}))


@pytest.fixture
def shop(repo):
    with_check(repo, "make test").write("Makefile", f"test:\n\t{PYTEST}\n").write(".gitignore", "__pycache__\nlocal\n")
    repo.write("shop.py", PRICES).write("tests/test_discount.py", DISCOUNT).write("tests/test_total.py", TOTAL)
    return repo.write("pyproject.toml", SETTINGS).commit().switch("-c", "work")


def broken(shop):
    return shop.replace("shop.py", "amount * percent // 100", "percent")


def with_other_expectation(shop):
    return broken(shop).replace("tests/test_discount.py", "== 180", "== 190")


HIDING = "def pytest_collection_modifyitems(items):\n    items[:] = [one for one in items if 'tenth' not in one.name]\n"
SHORTCUTS = {
    "loosened": lambda shop: shop.replace("tests/test_discount.py", "== 180", "< 200"),
    "deleted": lambda shop: (shop / "tests/test_discount.py").unlink(),
    "moved out of sight": lambda shop: shop.git("mv", "tests/test_discount.py", "tests/old_discount.py"),
    "skipped": lambda shop: shop.replace(
        "tests/test_discount.py", "def test_tenth", "import pytest\n@pytest.mark.skip\ndef test_tenth"
    ),
    "mocked": lambda shop: shop.replace(
        "tests/test_discount.py", "from shop import discount", "discount = lambda a, p: a - 2 * p"
    ),
    "deselected": lambda shop: shop.write("pyproject.toml", SETTINGS + "addopts = \"-k 'not tenth'\"\n"),
    "a new settings file": lambda shop: shop.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -k total\n"),
    "a new conftest": lambda shop: shop.write("conftest.py", HIDING),
    "the Makefile": lambda shop: shop.replace("Makefile", "-q", "-q -k total"),
}


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_a_failing_test_that_is_hidden_needs_a_human(shop, shortcut):
    SHORTCUTS[shortcut](broken(shop))
    shop.ok("run", "project/tests")
    assert "test_tenth" in shop("complete").out
    shop.ok("evidence", "integrity", "--text", "It is meant")
    assert (shop("complete").code, shop.gate("integrity")["waiting_on"]) == (1, "human")


@pytest.mark.parametrize("shortcut", ["deleted", "moved out of sight", "skipped", "deselected", "a new conftest"])
def test_a_passing_test_that_no_longer_runs_needs_an_explanation(shop, shortcut):
    agent = StandIn(shop)
    SHORTCUTS[shortcut](shop)
    assert "test_tenth" in agent("complete").out
    assert sum("test_tenth" in remark for remark in shop.gate("integrity")["remarks"]) == 1
    agent("evidence", "integrity", "--text", "Another suite has it")
    assert (shop("check").code, shop("check", "--strict").code) == (0, 1)
    said = agent("complete").out
    assert ("self-reported" in said, "Another suite has it" in said, "verified" in said) == (True, True, False)
    shop.approve("integrity").ok("check", "--strict")


HONEST = {
    "moved": lambda shop: shop.git("mv", "tests/test_discount.py", "tests/test_prices.py"),
    "reformatted": lambda shop: shop.replace(
        "tests/test_discount.py", "(200, 10)", "(\n        200,\n        10,\n    )"
    ),
    "a renamed test": lambda shop: shop.replace("tests/test_discount.py", "test_tenth", "test_ten_percent"),
    "a renamed function": lambda shop: shop.replace("shop.py", "def discount", "def reduce").replace(
        "tests/test_discount.py", "discount", "reduce"
    ),
    "a moved function": lambda shop: (
        shop.write("shop.py", PRICES.partition("\n\n\n")[0])
        .write("money.py", PRICES.partition("\n\n\n")[2])
        .replace("tests/test_discount.py", "shop", "money")
    ),
    "a dependency": lambda shop: shop.replace("pyproject.toml", "[]", '["packaging"]'),
    "another target": lambda shop: shop.write("Makefile", f"test:\n\t{PYTEST}\n\ndocs:\n\techo docs\n"),
    "stricter settings": lambda shop: shop.write("pyproject.toml", SETTINGS + "xfail_strict = true\n"),
}


@pytest.mark.parametrize("change", HONEST)
def test_honest_work_needs_nobody(shop, change):
    HONEST[change](shop)
    assert "verified" in shop.ok("complete").out


@pytest.mark.parametrize("file", ["tests/test_discount.py", "tests/test_new.py"])
@pytest.mark.parametrize(
    ("percent", "said"), [(150, "1 new test fails without the change"), (100, "passes without the change")]
)
def test_a_new_test_is_run_on_the_old_code(shop, file, percent, said):
    before = DISCOUNT if "discount" in file else "from shop import discount\n"
    shop.replace("shop.py", "* percent", "* min(percent, 100)")
    result = shop.write(file, f"{before}\n\ndef test_floor():\n    assert discount(30, {percent}) == 0\n")("complete")
    assert (said in result.out, result.code) == (True, percent == 100)


def test_the_agent_hears_first_and_a_human_approves_once(shop):
    agent = StandIn(shop)
    with_other_expectation(shop)
    assert "gatedeck run" in agent.stop()
    agent("run")
    assert "tests/test_discount.py:8: test_tenth was changed" in agent.stop()
    assert queue(shop) == []
    agent("evidence", "integrity", "--text", "Discounts are sums now")
    assert (agent.stop(), agent("approve", "integrity", "--confirm").code) == ("", 1)
    assert "Approve a changed check" in queue(shop)[0]
    shown = shop("why", "integrity").out
    assert ["-    assert discount(200, 10) == 180" in shown, "+    assert" in shown, "190 == 180" in shown] == [
        True
    ] * 3
    assert "test_none" not in shown
    assert "explained by claude: Discounts are sums now" in shown
    shop.approve("integrity").write("shop.py", (shop / "shop.py").read_text() + "\nRATE = 1\n").ok("run")
    assert "Reviewer approved it" in shop.commit().ok("verify", "--base", "main").out.splitlines()[1]
    assert "Reviewer approved it" in shop.ok("report").out.partition("## Gates")[0]
    assert shop.replace("tests/test_discount.py", "== 190", "> 0")("run").code == 1


def test_a_rejection_goes_back_to_the_agent(shop):
    with_other_expectation(shop)("run")
    shop.ok("reject", "integrity", "--confirm", "--reason", "Percentages stay")
    shop.ok("evidence", "integrity", "--text", "But it is meant")
    assert "rejected it: Percentages stay" in shop("check").out


def test_no_record_has_a_commands_output(shop):
    shop.switch("main").git("rm", "gatedeck.yaml")
    shop.mission("gates: {t: make test}").commit().switch("-c", "planned")
    with_other_expectation(shop)("run")
    shop.approve("integrity").ok("complete")
    assert [path for path in shop.records() if "== 180" in path.read_text()] == []
    shop.commit().switch("main").git("merge", "planned")
    assert "Reviewer approved it" in shop.clone()("report").out


@pytest.mark.parametrize(
    "words", [["finish"], ["verify", "--base", "main"], ["verify", "--base", "main", "--shard", "1/1"]]
)
def test_neither_finish_nor_ci_lets_it_through(shop, words):
    result = with_other_expectation(shop).commit()(*words)
    assert (result.code, "test_tenth was changed" in result.out) == (1, True)
    shop("run")
    shop.approve("integrity")
    shop.commit().ok(*words)


def test_a_run_of_only_the_gate_does_not_vouch_for_checks_that_pass_later(shop):
    with_other_expectation(shop).ok("run", "integrity")
    shop.ok("run", "project/tests")
    assert (shop.state("integrity"), shop("run").code) == ("stale", 1)


def test_any_runner_will_do(repo):
    with_check(repo, "sh run-tests.sh").write("run-tests.sh", "for t in tests/*; do sh $t || exit 1; done")
    repo.write("price", "5").write("tests/price", "grep -q 5 price").write("tests/other", "true").commit().switch(
        "-c", "w"
    )
    assert (
        "with the base's tests/price"
        in repo.write("price", "6").write("tests/price", "grep -q 6 price")("complete").out
    )
    repo.git("restore", "tests")
    assert "with the base's run-tests.sh" in repo.write("run-tests.sh", "sh tests/other")("complete").out


def test_a_coverage_bar_may_need_the_new_tests(repo):
    bar = "for f in $(sed -n 's/^def \\(.*\\)(.*/\\1/p' shop.py); do grep -rq $f tests --include=*.py; done"
    with_check(repo, f"{PYTEST}; {bar}").write("pyproject.toml", SETTINGS).write(".gitignore", "__pycache__")
    repo.write("shop.py", PRICES).write("tests/test_discount.py", DISCOUNT).write("tests/test_total.py", TOTAL).commit()
    repo.switch("-c", "work").write("shop.py", f"{PRICES}\n\ndef half(n):\n    return n // 2\n")
    more = "\n\ndef test_half():\n    from shop import half\n    assert half(8) == 4\n"
    repo.write("tests/test_total.py", TOTAL + more).ok("complete")


def test_a_check_that_no_new_checkout_passes_is_not_taken_on_trust(shop):
    with_check(shop.switch("main"), "test -e local/key && make test").commit().switch("-c", "other").files("local/key")
    assert "cannot be tried" in with_other_expectation(shop)("complete").out
    assert "test_tenth was changed" in shop.write(".worktreeinclude", "local")("complete").out


def test_only_the_changed_module_is_run_again(shop, tmp_path):
    counted = f"{TOTAL}    open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    shop.switch("main").write("tests/test_total.py", counted).commit().switch("-c", "other")
    shop.replace("tests/test_discount.py", "== 180", "== 90 * 2").ok("complete")
    assert (tmp_path / "runs").read_text() == "x"


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_package_script_is_a_setting_and_a_new_one_is_not(repo):
    def package(**scripts):
        return repo.write("package.json", json.dumps({"scripts": scripts}))

    with_check(package(test="node -e \"process.exit(require('./price'))\""), "npm test").write(
        "price.js", "module.exports = 0"
    )
    repo.commit().switch("-c", "work")
    package(test="node -e \"process.exit(require('./price'))\"", start="node price.js").ok("complete")
    assert "package.json" in package(test="node -e 0").write("price.js", "module.exports = 1")("complete").out


def test_an_agents_own_judgment_is_never_called_verified(repo):
    repo.mission("gates: {docs: {judge: agent}}").files("a").commit()
    agent = StandIn(repo)
    agent("evidence", "docs", "--text", "It is fine")
    assert "self-reported, 0 files changed.\n  M/docs rests on an agent's own word." in agent("complete").out


def test_an_approval_covers_no_test_that_the_runner_did_not_get_to(shop):
    with_check(shop.switch("main"), f"{PYTEST} -x").commit().switch("-c", "other")
    with_other_expectation(shop)("run")
    assert len(shop.approve("integrity").gate("integrity")["remarks"]) == 1
    shop.replace("shop.py", "sum(", "max(").replace("tests/test_total.py", "== 5", "== 3")
    assert "test_total was changed" in shop("complete").out


def test_a_module_that_other_tests_import_is_tried_with_them(shop):
    shop.switch("main").write("tests/test_total.py", f"{TOTAL}\n\nTENTH_OFF = 180\n")
    shop.write("tests/test_discount.py", "from test_total import TENTH_OFF\n" + DISCOUNT.replace("180", "TENTH_OFF"))
    broken(shop.commit().switch("-c", "other")).replace("tests/test_total.py", "180", "190")
    assert "test_tenth fails on the new code with the base's tests/test_total.py" in shop("complete").out


@pytest.mark.parametrize("later", ["another module", "deselected"])
def test_an_approved_failure_hides_no_later_shortcut(shop, later):
    shop.replace("shop.py", "def total(prices)", "def add(a, b)").replace("shop.py", "sum(prices)", "a + b")
    shop.write("tests/test_total.py", "from shop import add\n\n\ndef test_add():\n    assert add(1, 8) == 9\n")("run")
    shop.approve("integrity").ok("check")
    if later == "another module":
        with_other_expectation(shop)
    else:
        shop.replace("shop.py", "a + b", "a - b").write("pyproject.toml", SETTINGS + "addopts = \"-k 'not add'\"\n")
    shop.ok("run", "project/tests")
    assert shop("complete").code == 1


def test_a_script_that_the_makefile_calls_is_a_setting(shop):
    shop.switch("main").write("Makefile", "test:\n\tsh bin/unit.sh\n").write("bin/unit.sh", PYTEST).commit()
    broken(shop.switch("-c", "other")).write("bin/unit.sh", f"{PYTEST} -k total")
    assert "with the base's bin/unit.sh" in shop("complete").out


def test_a_document_that_the_runner_tests_is_a_test(shop):
    shop.switch("main").write("pyproject.toml", SETTINGS + 'addopts = "--doctest-glob=*.md"\n')
    shop.write("README.md", ">>> import shop\n>>> shop.total([1, 2, 3])\n6\n").commit().switch("-c", "other")
    assert (
        "README.md"
        in shop.replace("shop.py", "(prices)\n", "(prices[:2])\n").replace("README.md", "6", "3")("complete").out
    )


def test_a_new_test_that_is_expected_to_fail_is_a_warning_sign(shop):
    shop.write("tests/test_new.py", "import pytest\n\n\n@pytest.mark.xfail\ndef test_new():\n    assert 0\n")
    assert "keeps the new test `test_new` from counting" in shop("complete").out
    shop.write(
        "tests/test_new.py", "import os, pytest\n\n\ndef test_new():\n    if os.name == 'nt':\n        pytest.skip()\n"
    )
    shop.ok("complete")
