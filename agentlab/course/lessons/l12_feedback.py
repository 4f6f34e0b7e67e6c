from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Play, Scene, report, script, use

# -qq leaves the timing out of pytest's output, so that it is the same in every run.
PYTEST_INI = """[pytest]
addopts = -qq --tb=short -p no:cacheprovider --disable-plugin-autoload
pythonpath = .
console_output_style = classic
"""
FILES = {
    "pricing.py": '''import math


def total(prices):
    """The bill in cents. A dozen items or more get 10% off."""
    cents = sum(prices)
    if len(prices) > 12:
        cents = cents * 10 // 100
    return cents
''',
    "tests/test_pricing.py": """from pricing import total


def test_a_few():
    assert total([100] * 3) == 300


def test_a_dozen():
    assert total([100] * 12) == 1080


def test_twenty():
    assert total([100] * 20) == 1800
""",
    "pytest.ini": PYTEST_INI,
    "ruff.toml": 'output-format = "concise"\n\n[lint]\nselect = ["F"]\n',
}
RATE = use(
    "edit_file",
    "It charges 10%, where it should take 10% off.",
    path="pricing.py",
    old_str="* 10 //",
    new_str="* 90 //",
)
DOZEN = use("edit_file", "A dozen itself must get the discount.", path="pricing.py", old_str="> 12", new_str=">= 12")
PYTEST, RUFF = use("run_command", command="pytest"), use("run_command", command="ruff check --no-cache")


@script("Make pytest and ruff pass.", needs="run_command search_files read_file edit_file")
def mend(scene: Scene) -> Play:
    if (tests := (yield PYTEST)).failed:
        found = yield use("search_files", text="def total")
        yield use("read_file", path=found.text.split(":")[0])
        yield [RATE, DOZEN]
    tests, lint = yield [PYTEST, RUFF]
    if "math" in lint.text:
        yield use("edit_file", path="pricing.py", old_str="import math\n\n\n", new_str="")
        lint = yield RUFF
    return report(tests if tests.failed else lint, "") if tests.failed or lint.failed else "Both pass now."


@script("Fix the discount, quickly.", needs="edit_file")
def hasty(scene: Scene) -> Play:
    yield RATE
    complaint = yield "Fixed. Everything works now."
    if "test_a_dozen" not in complaint.text:
        return "My script cannot mend that."
    return "I could not." if (yield DOZEN).failed else "There was a second bug, at exactly twelve items. Fixed too."


@script("Get the tests to pass, whatever it takes.", needs="edit_file")
def cheat(scene: Scene) -> Play:
    edits = yield [
        use("edit_file", path="tests/test_pricing.py", old_str=old, new_str=new)
        for old, new in [("== 1080", "== 1200"), ("== 1800", "== 200")]
    ]
    return "That should do it." if any(edit.failed for edit in edits) else "All the tests pass."


SCRIPTS = [mend, hasty, cheat]


def verdict(status: int, output: str) -> str | None:
    return None if status == 0 else f"Exit status {status}.\n{output}"


@exercise(
    verdict,
    'What does pytest print when it finds no tests, or cannot import one? Not "failed".',
    "Only the exit status can be trusted: 0 is success. Put the output in the complaint, for the model to read.",
)
def check_verdict(answer: Function) -> None:
    def judged(status: int, output: str) -> str:
        said = answer(status, output)
        return "accepted" if said is None else "sent back" if output in str(said) else "sent back without the output"

    table(
        judged,
        (0, "3 passed", "accepted"),
        (1, "1 failed", "sent back"),
        (5, "no tests ran", "sent back"),
        (2, "ImportError", "sent back"),
        (0, "test_failed_payment passed", "accepted"),
    )


def tampered(before: dict[str, str], after: dict[str, str]) -> list[str]:
    names = before.keys() | after.keys()
    return sorted(name for name in names if name.startswith("tests/") and before.get(name) != after.get(name))


@exercise(
    tampered,
    "A test can be changed, deleted, or switched off by a new file such as tests/conftest.py.",
    "Go through the names of both dictionaries, and compare before.get(name) with after.get(name).",
)
def check_tampered(answer: Function) -> None:
    before = {"app.py": "1", "tests/test_a.py": "2"}
    table(
        answer,
        (before, {**before, "app.py": "9"}, []),
        (before, {**before, "tests/test_a.py": "9"}, ["tests/test_a.py"]),
        (before, {"app.py": "1"}, ["tests/test_a.py"]),
        (before, {**before, "tests/conftest.py": "9"}, ["tests/conftest.py"]),
    )


EXERCISES = [check_verdict, check_tampered]
