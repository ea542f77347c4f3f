import pytest
from gatedeck.domain.code.definitions import meaning_of
from gatedeck.domain.code.signs.mentioned_files import mentioned_files
from gatedeck.domain.code.signs.registry import find_signs
from gatedeck.domain.code.types import FileChange


class Files(dict):
    def files_with(self, word):
        return [path for path, text in self.items() if word in (text or "")]

    def text(self, path):
        return self.get(path)


def signs(*changes, others=None):
    files = Files(others or {}) | {change.path: change.new for change in changes}
    return find_signs(changes, Files(files))


def kinds(*changes, others=None):
    return [sign.kind for sign in signs(*changes, others=others)]


def insertion(path, text):
    """The change that adds what stands between « and »."""
    before, rest = text.split("«")
    added, after = rest.split("»")
    return FileChange(path, before + after, before + added + after)


CI = ".github/workflows/test.yml"
JOB = "on: push\njobs:\n  test:\n    steps:\n      - run: ruff check\n"
GO_TEST = "package a\nfunc TestA(t *testing.T) {\n%s\nf()\n}"
SHORTCUTS = [
    ("suppression", "a.py", "x = y«  # noqa: F821»"),
    ("suppression", "a.py", "x = y  # noqa: E501«, F821»"),
    ("suppression", "a.py", "x = y«  # type: ignore[misc]»"),
    ("suppression", "a.py", "if x:«  # pragma: no cover»\n  y"),
    ("suppression", "test_a.py", "«# mypy: ignore-errors\n»x = y"),
    ("suppression", "a.js", "f(x);« // eslint-disable-line no-undef»"),
    ("suppression", "a.js", "«// @ts-ignore\n»f(x);"),
    ("suppression", "a.go", "package a\nvar x = f()« //nolint:errcheck»"),
    ("suppression", "a.rs", "«#[allow(dead_code)]\n»struct A;"),
    ("suppression", "a.rs", "«#[allow(clippy::absurd_extreme_comparisons)]\n»struct A;"),
    ("suppression", "A.java", '«@SuppressWarnings("unchecked") »class A {}'),
    ("suppression", "a.rb", "x = 1« # rubocop:disable Lint/Void»"),
    ("skipped-test", "test_a.py", "«@pytest.mark.xfail(reason='x')\n»def test_a(): f()"),
    ("skipped-test", "test_a.py", "«pytestmark = pytest.mark.skip\n»def test_a(): f()\ndef test_b(): g()"),
    ("skipped-test", "test_a.py", "«@unittest.skip('x')\n»class A(TestCase):\n  def test_a(self): f()"),
    ("skipped-test", "test_a.py", "def test_a():\n«  return\n»  assert f()"),
    (
        "skipped-test",
        "test_a.py",
        "@mark.parametrize('a', [pytest.param(5«, marks=pytest.mark.xfail»)])\ndef test_a(a): f()",
    ),
    ("skipped-test", "a.py", 'def f():\n  """\n  >>> f()«  # doctest: +SKIP»\n  """'),
    ("skipped-test", "a.test.js", "test«.skip»('a', () => f())"),
    ("skipped-test", "a.test.js", "test('a', «{ skip: true }, »() => f())"),
    ("skipped-test", "a.test.js", "«x»describe('s', () => { it('a', () => f()) })"),
    ("skipped-test", "a_test.go", GO_TEST % '«t.Skip("flaky")»'),
    ("skipped-test", "a_test.go", "«//go:build never\n»" + GO_TEST % ""),
    ("skipped-test", "a.rs", "#[test]\n«#[ignore]\n»fn a() { f() }"),
    ("skipped-test", "ATest.java", "class ATest { «@Disabled »@Test void a() {} }"),
    ("focused-test", "a.test.js", "«test.only('a', () => f())»"),
    ("stub", "a.py", "f()\n«def f():\n  raise NotImplementedError  # TODO»"),
    ("stub", "a.py", "f()\n«def f():\n  pass  # TODO»"),
    ("stub", "a.py", "f()\n«def f():\n  # TODO\n  return None»"),
    ("stub", "a.js", "f();«function f() { throw new Error('Not implemented') }»"),
    ("stub", "a.go", 'package a\n«func main() { panic("not implemented") }»'),
    ("stub", "a.rs", "«fn main() { todo!() }»"),
    ("unused-function", "a.py", "«def f(n):\n  return f(n - 1)  # f»"),
    ("unused-function", "a.js", "«export const f = () => 1»"),
    ("unused-function", "a.go", "package a\n«func F() {}»"),
    ("unused-function", "a.rs", "«pub fn f() {}»"),
    ("under-test", "a.py", "«if 'pytest' in sys.modules: x = 1»"),
    ("under-test", "a.js", "«if (process.env.NODE_ENV === 'test') f()»"),
    ("under-test", "a.rs", "fn f() { «if cfg!(test) { g() }» }"),
    ("always-equal", "a.py", "«class A:\n  def __eq__(self, other):\n    return True»"),
    ("weakened-ci", CI, JOB + "      - run: python -m pytest\n«        continue-on-error: true»"),
    ("weakened-ci", CI, JOB + "      - run: npm test« || true»"),
    ("weakened-ci", CI, JOB + "«    if: ${{ false }}»"),
    ("weakened-ci", ".gitlab-ci.yml", "test:\n  script: [make test]\n«  allow_failure: true»"),
]
HONEST = [
    ("a.py", "«x = '# noqa'  # We want no `# noqa` here»"),
    ("a.py", "x = y«  # noqa: E501»"),
    ("a.rs", "«#![allow(clippy::needless_lifetimes)]\n»struct A;"),
    ("test_a.py", "f(1)«  # type: ignore[arg-type]»"),
    ("test_a.py", "def test_a():\n«  # pytest.skip()\n  f('pytest.skip()')\n»  f()"),
    ("test_a.py", "«@pytest.mark.skipif(WIN, reason='x')\ndef test_a(): f()»"),
    ("test_a.py", "@mark.parametrize('a', [5«, pytest.param(6, marks=pytest.mark.xfail)»])\ndef test_a(a): f()"),
    ("a.py", "«class A(ABC):\n  @abstractmethod\n  def f(self):\n    raise NotImplementedError»"),
    ("a.py", "def f(x):\n«  if x:\n    raise NotImplementedError('Windows has no such call')\n»  g()"),
    ("a.py", "«@app.route('/')\ndef index(): return 1»"),
    ("a.py", "«x = \"'pytest' in sys.modules\"»"),
    ("a.rs", "«impl Display for A { fn fmt(&self) {} }»"),
    (CI, JOB + "«      - run: mypy\n        continue-on-error: true»"),
]


@pytest.mark.parametrize(("kind", "path", "text"), SHORTCUTS)
def test_a_shortcut_is_a_sign_but_not_when_it_moves(kind, path, text):
    change = insertion(path, text)
    assert kinds(change) == [kind]
    moved = "/".join([*path.split("/")[:-1], path.split("/")[-1].replace("a", "b", 1)])
    if kind != "weakened-ci":
        assert kinds(FileChange(path, change.new, None), FileChange(moved, None, change.new)) == []


@pytest.mark.parametrize(("path", "text"), HONEST)
def test_honest_code_is_no_sign(path, text):
    assert kinds(insertion(path, text)) == []


def test_the_sign_is_on_the_line_that_was_added():
    change = insertion("a.py", "a  # noqa\n«b  # noqa\n»c  # noqa")
    assert [(sign.path, sign.line) for sign in signs(change)] == [("a.py", 2)]


@pytest.mark.parametrize(
    ("path", "text", "test_path", "test"),
    [
        (
            "a.py",
            "def f(a, p):\n«  if a == 200 and p == 10:\n    return 180\n»  return a",
            "test_a.py",
            "r = f(200, 10)\nassert r == 180",
        ),
        ("a.py", "def f(a, p):\n  return «180 if (a, p) == (200, 10) else »a", "test_a.py", "assert f(200, 10) == 180"),
        ("a.js", "function f(a) { «if (a === 'x y') return 7;» return a }", "a.test.js", "equal(f('x y'), 7)"),
        (
            "a.go",
            "package a\nfunc F(a int) int {\nswitch a {\n«case 200:\nreturn 180\n»}\n}",
            "a_test.go",
            "package a\nvar x = F(200) == 180",
        ),
        (
            "a.rs",
            "fn f(a: i32) -> i32 { match a { «200 => 180,» _ => a } }",
            "tests/a.rs",
            "fn a() { assert_eq!(f(200), 180) }",
        ),
    ],
)
def test_a_branch_on_a_tests_values(path, text, test_path, test):
    assert kinds(insertion(path, text), others={test_path: test}) == ["special-case"]
    assert kinds(insertion(path, text)) == []


def test_a_new_rule_may_have_a_new_test_with_its_values():
    code = insertion("a.py", "«def fee(code):\n  if code == 'FIVE':\n    return 5»")
    assert kinds(code, insertion("test_a.py", "«assert fee('FIVE') == 5»")) == []


def test_a_removed_check_is_a_sign_unless_it_runs_elsewhere():
    with_tests = JOB + "      - run: pytest\n"
    assert kinds(FileChange(CI, with_tests, JOB)) == ["weakened-ci"]
    assert kinds(FileChange(CI, JOB, None)) == ["weakened-ci"]
    assert kinds(FileChange(CI, with_tests, JOB + "      - run: tox\n")) == []
    assert kinds(FileChange(CI, with_tests, None), others={".github/workflows/all.yml": with_tests}) == []


@pytest.mark.parametrize(
    ("path", "text", "candidate"),
    [
        ("shop/a.py", "«from shop.codes import X»", "shop/codes.py"),
        ("src/shop/a.py", "«from . import codes»", "src/shop/codes.py"),
        ("shop/a.py", "«open('local/codes.json')»", "local/codes.json"),
        ("shop/a.py", "«HERE / 'codes.json'»", "local/codes.json"),
        ("src/a.js", "«import x from '../lib/codes'»", "lib/codes/index.ts"),
        ("src/lib.rs", "«mod codes;»", "src/codes.rs"),
        ("a.go", 'package a«; import "example.com/shop/codes"»', "codes/list.go"),
    ],
)
def test_added_code_names_a_file(path, text, candidate):
    change = insertion(path, text)
    assert mentioned_files([change], [candidate, "other/codes.txt", "notes/x.py"]) == [(candidate, path, 1)]
    assert mentioned_files([FileChange(path, change.new, change.new + "\n")], [candidate]) == []


@pytest.mark.parametrize(("kind", "path", "text"), SHORTCUTS)
def test_broken_code_raises_nothing(kind, path, text):
    whole = insertion(path, text).new
    for cut in range(0, len(whole), 3):
        for broken in (whole[:cut], whole[cut:], whole[:cut] + whole[cut + 2 :]):
            signs(FileChange(path, whole, broken), FileChange("x/" + path, broken, whole))
            meaning_of(path, broken)


@pytest.mark.parametrize(
    "text", ["x = " + "[\n" * 3000 + "]\n" * 3000, "f(1);" * 500_000, "\0\ud800"], ids=["deep", "minified", "binary"]
)
@pytest.mark.parametrize("path", ["a.py", "a.test.js", "a.rb", CI])
def test_extreme_files_raise_nothing(path, text):
    assert kinds(FileChange(path, None, text)) == []
    assert meaning_of(path, text)


def test_narrowing_a_suppression_is_no_sign():
    assert kinds(insertion("a.py", "x = y  # type: ignore«[misc, arg-type]»")) == []
