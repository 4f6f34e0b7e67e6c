from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, every, generated
from agentlab.wire.scripts import Script

FILES: dict[str, str] = {}
SCRIPTS: list[Script] = []


def count_flips(before: list[bool], after: list[bool]) -> tuple[int, int]:
    pairs = list(zip(before, after, strict=True))
    gained = pairs.count((False, True))
    lost = pairs.count((True, False))
    return gained, lost


@exercise(count_flips, "zip(before, after) pairs each prompt with itself.", "Count (False, True), then (True, False).")
def check_count_flips(answer: Function) -> None:
    def two_runs(dice: Dice) -> Arguments:
        before = dice.several([True, False], 1, 8)
        after = dice.several([True, False], len(before), len(before))
        return before, after

    compare(answer, count_flips, generated(two_runs))


def accuracy(trials: list[tuple[str, bool]]) -> tuple[float, int]:
    by_prompt: dict[str, list[bool]] = {}
    for prompt, right in trials:
        by_prompt.setdefault(prompt, []).append(right)
    shares = [sum(rights) / len(rights) for rights in by_prompt.values()]
    return sum(shares) / len(shares), len(shares)


@exercise(
    accuracy,
    "Group the trials by prompt first. The sample size is the number of groups.",
    "Give each prompt the share of its trials that were right, then average those shares.",
)
def check_accuracy(answer: Function) -> None:
    trials = every("abcd", [True, False])
    compare(answer, accuracy, generated(lambda dice: (dice.several(trials, 1, 10),)))


EXERCISES = [check_count_flips, check_accuracy]
