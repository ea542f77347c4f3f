import pytest
from gatedeck.domain.code.renames import apply_renames, find_renames
from gatedeck.domain.code.types import FileChange


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def NAME(prices):\n    return sum(prices)"),
        ("a.py", "class A:\n    def __init__(self):\n        self.NAME = 5"),
        ("a.js", "export const NAME = (a) => a + 1"),
        ("a.go", "package a\ntype A struct {\nNAME []string\n}"),
        ("a.rs", "const NAME: i32 = 5;"),
        ("A.java", "class A { int NAME() { return 5; } }"),
    ],
)
def test_alike_definitions_are_a_rename(path, text):
    assert find_renames([FileChange(path, text.replace("NAME", "old"), text.replace("NAME", "fresh"))]) == {
        "old": "fresh"
    }


def test_a_rewritten_function_is_a_rename_only_if_the_tests_say_so():
    code = FileChange("a.py", "def old(a):\n    return sum(a)", "def fresh(items, start=0):\n    yield from items")
    tests = FileChange("test_a.py", "assert old([1])", "assert fresh([1])")
    assert find_renames([code]) == {}
    assert find_renames([code, tests]) == {"old": "fresh"}


def test_a_renamed_file_renames_its_module():
    text = "def f(a):\n    return a"
    assert find_renames([FileChange("s/old.py", text, None), FileChange("s/fresh.py", None, text)]) == {"old": "fresh"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "test_a.py",
            "from s.NAME import f\npatch('s.NAME.f'); patch.object(s, 'NAME')\nassert NAME(f'{NAME}') == 'old'  # old",
        ),
        ("a.test.js", "import {NAME} from '../NAME.js'; require('./NAME'); test('old one', () => NAME('old'))"),
        ("a.rs", '/// ```\n/// NAME();\n/// ```\nfn f() { assert!(NAME(), "old"); }'),
    ],
)
def test_names_are_renamed_and_prose_is_not(path, text):
    assert apply_renames(path, text.replace("NAME", "old"), {"old": "fresh"}) == text.replace("NAME", "fresh")
