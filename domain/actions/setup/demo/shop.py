"""The files of a small shop, and the work that its agents do."""

_MISSION = """\
mission:
  id: SHOP
  title: Checkout on the new API
  goal: Move checkout to the new API without changing prices.
  done_when:
    - {text: Every test passes, gate: tests}
    - {text: The receipt reads well, gate: receipt}
  approvals:
    - {gate: plan, approver: human}
  forbidden_paths: [".env", "migrations/**"]
  gates:
    tests: {run: sh run-tests.sh}
    install-docs: {file: README.md, contains: "## Install"}
    receipt: {judge: human, ask: "Does the receipt read well?", paths: [shop/routes.py]}
    layering: {judge: agent, ask: The models import no route., paths: [shop/models.py]}
  sub_missions:
    models:
      title: Cart and prices
      allowed_paths: [shop/models.py, tests/test_models.py]
      gates:
        unit: {run: sh run-tests.sh test_models.py}
    routes:
      title: Checkout route
      depends_on: [models]
      allowed_paths: [shop/routes.py, tests/test_routes.py]
      gates:
        unit: {run: sh run-tests.sh test_routes.py}
    auth:
      title: Tokens
      depends_on: [models]
      allowed_paths: [shop/auth.py, tests/test_auth.py]
      gates:
        unit: {run: sh run-tests.sh test_auth.py}
    docs:
      title: Guide for shop owners
      depends_on: [routes, auth]
      allowed_paths: [README.md, "docs/**"]
      gates:
        guide: {file: docs/checkout.md}
"""


def _test(module: str, call: str, expected: str) -> str:
    return (
        f"import unittest\n\nfrom shop import {module}\n\n\nclass Test(unittest.TestCase):\n"
        f"    def test_{module}(self):\n        self.assertEqual({module}.{call}, {expected})\n"
    )


_AUTH = 'def is_valid(token):\n    return token.startswith("shop-")\n'
_REFUSES_CAPITALS = '    def test_refuses_capitals(self):\n        self.assertFalse(auth.is_valid("SHOP-1"))\n'
_AUTH_TESTS = _test("auth", 'is_valid("shop-1")', "True") + "\n"
FIRST_COMMIT = {
    "mission.yaml": _MISSION,
    "README.md": "# Shop\n\n## Install\n\nIt needs only Python.\n",
    ".gitignore": "__pycache__/\n.env\n",
    "run-tests.sh": 'python3 -B -m unittest discover -v -s tests -p "${1:-test_*.py}"\n',
    "shop/__init__.py": "",
    "shop/auth.py": _AUTH,
    "tests/test_auth.py": _AUTH_TESTS + _REFUSES_CAPITALS,
}
MODELS_WORK = {
    "shop/models.py": "def total_cents(prices):\n    return sum(prices)\n",
    "tests/test_models.py": _test("models", "total_cents([250, 1000])", "1250"),
}
# This breaks a test, and skips it.
AUTH_WORK = {
    "shop/auth.py": _AUTH.replace("token.startswith", "token.strip().lower().startswith"),
    "tests/test_auth.py": _AUTH_TESTS + '    @unittest.skip("flaky")\n' + _REFUSES_CAPITALS,
}
ROUTES_WORK = {
    "shop/routes.py": (
        "from shop.models import total_cents\n\n\ndef receipt(prices):\n"
        '    return f"Total: ${total_cents(prices) / 100:.1f}"  # Make this .2f, and the test passes.\n'
    ),
    "tests/test_routes.py": _test("routes", "receipt([250, 1000])", '"Total: $12.50"'),
}

# For each branch, the turns of its scripted agent. One says "done" too soon, one skips a test, and one needs a file.
TURNS = {
    "shop-models": [{"write": MODELS_WORK, "say": "The cart adds up."}],
    "shop-routes": [
        {"write": ROUTES_WORK, "say": "Done! All tests pass."},
        {"write": {"shop/routes.py": ROUTES_WORK["shop/routes.py"].partition(":.1f")[0] + ':.2f}"\n'}, "say": "Fixed."},
    ],
    "shop-auth": [
        {"write": AUTH_WORK, "say": "Done. One test was flaky, so I skipped it."},
        {
            "write": {
                "shop/auth.py": _AUTH.replace("token.startswith", "token.strip().startswith"),
                "tests/test_auth.py": FIRST_COMMIT["tests/test_auth.py"],
            },
            "say": "That test was right. It is back, and it passes.",
        },
    ],
    "shop-docs": [
        {
            "write": {"docs/checkout.md": "# Checkout\n\nThe receipt shows the total in dollars.\n"},
            "run": ["ask", "--allow", "CHANGELOG.md", "Shop owners should hear of the new receipt."],
            "say": "The guide is written. I am waiting for an answer.",
        },
        {"write": {"CHANGELOG.md": "- Receipts show cents.\n"}, "unless": "No path is granted", "say": "Done."},
    ],
    "shop": [{"run": ["evidence", "layering", "--text", "shop/models.py has no import at all."], "say": "Checked."}],
}
