"""Change folders and specs, for the tests of them."""

PROPOSAL = "# Gift notes\n\n## Why\nShoppers ask for them.\n\n## What Changes\n- A cart can carry one note.\n"
TASKS = "# Tasks\n\n- [ ] 1.1 Store the note\n  - [ ] **1.2 Print it**: on the slip\n"
CART = "specs/cart/spec.md"


def requirement(name, *scenarios):
    steps = "".join(f"\n#### Scenario: {scenario}\n- **WHEN** a\n- **THEN** b\n" for scenario in scenarios or ["Usual"])
    return f"### Requirement: {name}\nThe cart SHALL work.\n{steps}\n"


BASELINE = (
    "# cart\n\n## Purpose\nHolds items.\n\n## Requirements\n\n"
    + requirement("Total", "Empty", "Discount")
    + requirement("Limit", "Full")[:-1]
)


def change(repo, name="notes", delta=None, settings=None):
    repo.write(f"changes/{name}/proposal.md", PROPOSAL).write(f"changes/{name}/tasks.md", TASKS)
    if delta is not None:
        repo.write(f"changes/{name}/specs/cart/spec.md", delta)
    if settings:
        repo.write(f"changes/{name}/gatedeck.yaml", f"mission:\n  {settings}\n")
    return repo


def tick(repo, name="notes"):
    return repo.replace(f"changes/{name}/tasks.md", "[ ]", "[x]")
