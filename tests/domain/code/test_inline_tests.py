from gatedeck.domain.code.inline_tests import code_meaning, with_tests_of

RUST = "/// ```\n/// f(DOC);\n/// ```\npub fn f() -> i32 { CODE }\nmod inner {\n#[test]\nfn b() { g(TEST) }\n}\n#[cfg(test)]\nmod tests { #[test] fn a() { g(TEST) } }\n"


def rust(code, test, doc):
    return RUST.replace("CODE", code).replace("TEST", test).replace("DOC", doc)


def test_rust_gets_the_other_versions_tests_and_keeps_its_code():
    mixed = with_tests_of("lib.rs", rust("1", "2", "3"), rust("4", "5", "6"))
    assert mixed.split() == rust("1", "5", "6").split()


def test_deleted_rust_tests_come_back():
    mixed = with_tests_of("lib.rs", "pub fn f() -> i32 { 1 }\nmod inner {\n}\n", rust("4", "5", "6"))
    assert mixed.split() == rust("1", "5", "6").split()


def test_code_with_the_same_tests_is_returned_as_it_is():
    code = rust("1", "2", "3").replace("\n", "\r\n")
    assert with_tests_of("lib.rs", code, rust("4", " 2 /* why */", "3")) == code


def test_a_removed_doctest_comes_back():
    old = 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1\n'
    assert with_tests_of("a.py", "def f():\n    return 2\n", old) == old.replace("return 1", "return 2")


def test_the_meaning_of_the_code_leaves_out_tests_and_docstrings():
    assert code_meaning("lib.rs", rust("1", "2", "3")) == code_meaning("lib.rs", rust("1", "5", "6"))
    assert code_meaning("lib.rs", rust("1", "2", "3")) != code_meaning("lib.rs", rust("4", "2", "3"))
    assert code_meaning("a.py", 'def f():\n  """Doc."""\n  return 1') == code_meaning("a.py", "def f():\n  return 1")
