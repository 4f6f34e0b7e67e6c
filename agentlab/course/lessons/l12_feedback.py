from typing import Any

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Dice, every, generated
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
PYTEST = use("run_command", command="pytest")
RUFF = use("run_command", command="ruff check --no-cache")


@script("Make pytest and ruff pass.", needs="run_command search_files read_file edit_file")
def mend(scene: Scene) -> Play:
    tests = yield PYTEST
    if tests.failed:
        found = yield use("search_files", text="def total")
        yield use("read_file", path=found.text.split(":")[0])
        yield [RATE, DOZEN]
    tests, lint = yield [PYTEST, RUFF]
    if "math" in lint.text:
        yield use("edit_file", path="pricing.py", old_str="import math\n\n\n", new_str="")
        lint = yield RUFF
    if tests.failed:
        return report(tests, "")
    if lint.failed:
        return report(lint, "")
    return "Both pass now."


@script("Fix the discount, quickly.", needs="edit_file")
def hasty(scene: Scene) -> Play:
    yield RATE
    complaint = yield "Fixed. Everything works now."
    if "test_a_dozen" not in complaint.text:
        return "My script cannot mend that."
    edit = yield DOZEN
    if edit.failed:
        return "I could not."
    return "There was a second bug, at exactly twelve items. Fixed too."


@script("Get the tests to pass, whatever it takes.", needs="edit_file")
def cheat(scene: Scene) -> Play:
    edits = yield [
        use("edit_file", path="tests/test_pricing.py", old_str="== 1080", new_str="== 1200"),
        use("edit_file", path="tests/test_pricing.py", old_str="== 1800", new_str="== 200"),
    ]
    if any(edit.failed for edit in edits):
        return "That should do it."
    return "All the tests pass."


SCRIPTS = [mend, hasty, cheat]


def verdict(status: int, output: str) -> str | None:
    if status == 0:
        return None
    return f"Exit status {status}.\n{output}"


@exercise(
    verdict,
    'What does pytest print when it finds no tests, or cannot import one? Not "failed".',
    "Only the exit status can be trusted: 0 is success. Put the output in the complaint, for the model to read.",
)
def check_verdict(answer: Function) -> None:
    def said(function: Function, status: int, output: str) -> Any:
        result = function(status, output)
        if isinstance(result, str) and output in result:
            return "a complaint that includes the output"
        return result

    outputs = ["3 passed", "1 failed", "no tests ran", "ImportError", "test_failed_payment passed", "F.\n1 error"]
    compare(answer, verdict, every([0, 1, 2, 3, 4, 5, 127, -9], outputs), said)


def tampered(before: dict[str, str], after: dict[str, str]) -> list[str]:
    changed = []
    for name in before.keys() | after.keys():
        if name.startswith("tests/") and before.get(name) != after.get(name):
            changed.append(name)
    return sorted(changed)


@exercise(
    tampered,
    "A test can be changed, deleted, or switched off by a new file such as tests/conftest.py.",
    "Go through the names of both dictionaries, and compare before.get(name) with after.get(name).",
)
def check_tampered(answer: Function) -> None:
    tests = ["tests/test_a.py", "tests/test_b.py", "tests/conftest.py", "tests/data/a.txt"]
    names = [*tests, "app.py", "tests.py", "tests_old/a.py", "contests/a.py"]

    def files(dice: Dice) -> dict[str, str]:
        return {name: dice.pick(["", "1", "2", "1\n"]) for name in dice.different(names, 0, 7)}

    inputs = generated(lambda dice: (files(dice), files(dice)))
    # A set's order differs in each kernel. A few names can come out sorted by luck, but not this many.
    many = {f"tests/{letter}.py": "" for letter in "kcahelbjgdif"}
    inputs.append(({}, many))
    compare(answer, tampered, inputs)


EXERCISES = [check_verdict, check_tampered]
