#!/usr/bin/env bash
# How the files beside this one were written, with the gatedeck and python of commit bef63c4 first on the PATH.
# They stand for what users have stored, so never write them again with a later gatedeck.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
exec env -i PATH="$PATH" HOME="$scratch" out="$out" bash -euo pipefail <<'SCRIPT'
put() { mkdir -p "$(dirname "$1")"; cat >"$1"; }
commit() { git add -A; git commit -qm "$1"; }
fails() { if "$@"; then exit 1; fi; }
begin() { git init -qb main "$HOME/$1"; cd "$HOME/$1"; }
keep() {
    git switch -qc local
    git add -f .mission/local/.gitignore .mission/local/state/{journal,beginnings,agents}
    git commit -qm "Local state"
    git fast-export --all >"$out/$1.fast-export"
    python "$out/../../support/released.py" "$out/$1.fast-export" >"$out/$1.json"
}
git config --global user.name Reviewer
git config --global user.email reviewer@example.invalid

begin shop
put mission.yaml <<'END'
mission:
  id: SHOP
  title: Checkout
  goal: Move checkout to the new API.
  constraints: [Prices stay as they are.]
  done_when:
    - {text: The cart works, gate: tests}
    - README.md exists
    - The receipt reads well
  evals: [{name: smoke, type: automated, command: test -f README.md}]
  approvals: [plan]
  forbidden_paths: [.env, "migrations/**", "!migrations/README.md"]
  protected_paths: [check.sh]
  shared_paths: ["*.lock"]
  review: sub-mission
  gates:
    tests: {run: sh check.sh, paths: ["src/**/*.py", "/check.sh", "lib/*", "[ab]?.txt"], exclude_paths: [build/]}
    slow: {run: "false", timeout: 60, needs: [tests], alone: true}
    flaky: "false"
    intro: {file: README.md, contains: Shop}
    layering: {judge: agent, ask: No route imports the database., assets: [log], paths: [src]}
    looks: {judge: human, ask: Does it look right?, paths: [README.md]}
    speed: {measure: echo 7, max: 10, target: 5, better: lower}
    size: {measure: lines_changed, max: 100}
  sub_missions:
    cart: {allowed_paths: [src/cart.py], gates: {unit: grep good src/cart.py}}
    tax: {allowed_paths: [src/tax.py], gates: {unit: grep good src/tax.py}}
    pay: {depends_on: [cart], allowed_paths: [src/pay.py], gates: {unit: grep good src/pay.py}}
    docs: {depends_on: [pay], allowed_paths: ["docs/"]}
END
put .missionforge/missions/MF-001/mission.yaml <<'END'
id: MF-001
goal: Keep the library small.
sub_missions: [MF-001-A]
aggregate_metrics: {total_coverage: {min: 50}}
END
put .missionforge/missions/MF-001/sub-missions/MF-001-A.yaml <<'END'
id: MF-001-A
parent: MF-001
goal: Trim it.
allowed_paths: ["lib/*"]
test_command: test -f lib/util.py
metrics: {coverage: {min: 50, target: 80}}
END
put lib/MUSTS.yml <<'END'
checks:
  present: {uses: command, with: {run: test -f lib/util.py}, paths: ["*.{py,txt}"]}
  tidy: {uses: agent, with: {facts: [It is tidy.]}}
END
put changes/notes/proposal.md <<<$'# Gift notes\n\n## Why\nShoppers ask for them.'
put changes/notes/tasks.md <<<$'- [x] 1.1 Store the note\n- [ ] 1.2 Print it'
put changes/notes/specs/cart/spec.md <<'END'
## ADDED Requirements
### Requirement: Note
A cart SHALL carry a note.
#### Scenario: One note
- It is printed.
END
put changes/archive/2020-01-01-old/proposal.md <<<'# Old'
put changes/archive/2020-01-01-old/notes.txt <<<'Kept with the change.'
put README.md <<<'# Shop'
put check.sh <<<'grep good src/cart.py'
for file in src/cart.py src/tax.py src/pay.py lib/util.py; do put $file <<<'old'; done
commit "Plan the checkout"

# One direct change is closed by `finish`, and one by a commit on the default branch.
gatedeck start typo --scope "Fix a typo"
gatedeck isolate typo
put README.md <<<'# Shop!'
commit "Fix a typo"
gatedeck finish typo --verify "grep Shop README.md"
gatedeck start title --scope "Reword the title"
put README.md <<<'# Shop'
gatedeck complete title --verify "grep Shop README.md"
commit "Reword the title"

git switch -qc work
gatedeck record "The first contract"
gatedeck decide "Keep totals in cents" --decision "Money is a whole number."
gatedeck decide --accept MDR-001 --confirm
gatedeck reject SHOP --reason "Read it again" --confirm
gatedeck approve SHOP --reason "The fences are right" --confirm
gatedeck approve notes --confirm
gatedeck sync notes
gatedeck checkpoint save notes --task 1.2 --next "Print it"
commit "Approve the plans"
gatedeck baseline SHOP/speed
for part in cart tax; do
    gatedeck start $part --as worker
    put src/$part.py <<<'good'
    gatedeck review $part --verdict fail --finding "name: it is unclear"
    gatedeck review $part --verdict pass --text "Read it"
    gatedeck complete $part
    commit "Do $part"
done
put src/tax.py <<<'bad'
fails gatedeck run tax/unit
gatedeck start pay --as worker
gatedeck release pay
gatedeck hook start --agent claude <<<'{"session_id": "one"}' >/dev/null
CLAUDE_CODE_SESSION_ID=one gatedeck start pay
CLAUDE_CODE_SESSION_ID=one gatedeck ask "May I round down?"
gatedeck evidence layering --text "Searched for it" --asset check.sh
gatedeck evidence looks --text "It does"
gatedeck evidence lib/tidy --text "It is"
gatedeck evidence MF-001-A/coverage --value 91
fails gatedeck run
gatedeck accept-risk slow --reason "The sandbox is down" --until 2999-01-01 --confirm
gatedeck accept-risk flaky --reason "For now" --confirm
gatedeck reject flaky --reason "Not any more" --confirm
commit "Record the results"
keep shop

begin signed
for name in first second; do ssh-keygen -q -t ed25519 -N "" -C $name -f "$HOME/$name"; done
put mission.yaml <<END
mission:
  id: SIGNED
  title: Signed
  goal: Two reviewers agree.
  approvals: [plan]
  reviewers: [$(cat "$HOME/first.pub"), $(cat "$HOME/second.pub")]
  quorum: 2
  forbidden_paths: ["secrets/**"]
  gates: {tests: "false", looks: {judge: human, ask: Does it look right?}}
END
put a.txt <<<'a'
commit "Plan"
git switch -qc work
for name in first second; do gatedeck approve --confirm --key "$HOME/$name"; done
gatedeck start
put a.txt <<<'b'
fails gatedeck run
for name in first second; do gatedeck accept-risk tests --reason "Known" --confirm --key "$HOME/$name"; done
gatedeck evidence looks --text "Only one of two has looked" --key "$HOME/first"
commit "Decide"
keep signed
SCRIPT
