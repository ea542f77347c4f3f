import pytest
from gatedeck.domain.code import definitions
from gatedeck.domain.code.definitions import meaning_of

PYTHON = '''
"""def test_in_string(): pass"""
@pytest.fixture
def test_data(): ...
@pytest.mark.slow
def test_a():
    def test_nested(): ...
class TestB:
    async def test_b(self): ...
class Helper:
    def test_c(self): ...
'''


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("test_a.py", PYTHON, ["test_a", "test_b"]),
        ("a.py", 'def test_a(): ...\ndef f():\n    """\n    >>> f()\n    1\n    """', ["f"]),
        (
            "a.test.js",
            "describe('s', () => { it.skip('a', () => {}); test.each([[1]])('b %s', x => {}); /x/.test('c', 1) })",
            ["a", "b %s"],
        ),
        ("a.test.tsx", "test(`a`, () => { render(<A b={1 as number} />) }) // test('b', f)", ["a"]),
        (
            "a_test.go",
            "package a\nfunc TestA(t *testing.T) {}\nfunc Testing() {}\nfunc Example() {}\nfunc FuzzB(f *testing.F) {}",
            ["TestA", "Example", "FuzzB"],
        ),
        (
            "a.rs",
            "/// ```\n/// f();\n/// ```\nfn f() {}\n/// ```text\n/// x\n/// ```\nfn g() {}\nmod t { #[tokio::test]\nasync fn a() {} }",
            ["f", "a"],
        ),
        ("ATest.java", "class ATest { @Test void a() {} void b() {} }", ["a"]),
    ],
)
def test_tests_are_found_whatever_the_line_ends(path, text, names):
    found = definitions.tests_in(path, text)
    assert [test.name for test in found] == names
    assert definitions.tests_in(path, "\ufeff" + text.replace("\n", "\r\n")) == found


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.py", "x = f('a', b)  # why", 'x = (\n  f(\n "a",\n b,\n )\n)'),
        ("a.py", "import b\nfrom a import (y, x)", "from a import x\nfrom a import y\nimport b"),
        ("a.py", "def f():\n  return 1, 'it\\'s'", 'def f():\n    return (1, "it\'s")'),
        ("a.py", "x = a + \\\n b", "x = (a +\n b)"),
        ("a.py", "with a as b, c as d: pass", "with (\n a as b,\n c as d,\n): pass"),
        ("a.py", "x = 'ab'", "x = ('a'\n 'b')"),
        ("a.js", "import {b, a} from 'x'\nf(x => 1, {'k': 1})", 'import { a, b } from "x";\nf((x) => 1, {k: 1},);'),
        (
            "a.ts",
            "f(x => 1); type A = {a: 1, b: 2}; type B = 1 | 2",
            "f((x) => 1); type A = {a: 1; b: 2;}; type B =\n | 1\n | 2",
        ),
        (
            "a.go",
            'package a\nimport "b"\nimport "a"\nvar x = []int{1}',
            'package a\n\nimport (\n"a"\n"b"\n)\n// x\nvar x = []int{\n1,\n}\n',
        ),
        ("a.rs", "use a::{c, b};\nfn f() { g!(1, 2); }", "use a::{b, c};\n/// Doc\nfn f() {\n g!(1, 2,);\n}"),
    ],
)
def test_formatting_keeps_the_meaning(path, one, other):
    assert meaning_of(path, one) == meaning_of(path, other)


@pytest.mark.parametrize(
    ("path", "one", "other"),
    [
        ("a.py", "x = (a + b) * c", "x = a + b * c"),
        ("a.py", "x = (1,)", "x = (1)"),
        ("a.py", "if a:\n  b\n  c", "if a:\n  b\nc"),
        ("a.py", "x = 'a'", "x = b'a'"),
        ("a.py", "x = '1'", "x = 1"),
        ("a.py", "x = f'{a}b'", "x = f'{a}c'"),
        ("a.py", "from a import b as c", "from a import c as b"),
        ("a.py", '""">>> f()\n1"""', '""">>> f()\n2"""'),
        ("a.js", "f()", "/** @jest-environment node */ f()"),
        ("a.js", "f(`a\\n${b}`)", "f(`a\\t${b}`)"),
        ("a.go", "package a", "//go:build never\npackage a"),
        (
            "a.go",
            "package a\nfunc Example() {\nf()\n// Output:\n// 1\n}",
            "package a\nfunc Example() {\nf()\n// Output:\n// 2\n}",
        ),
        ("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}"),
        ("a.snap", "a b", "a  b"),
    ],
)
def test_a_real_change_changes_the_meaning(path, one, other):
    assert meaning_of(path, one) != meaning_of(path, other)
