from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Script

FILES: dict[str, str] = {}
SCRIPTS: list[Script] = []


def count_flips(before: list[bool], after: list[bool]) -> tuple[int, int]:
    pairs = list(zip(before, after, strict=True))
    return pairs.count((False, True)), pairs.count((True, False))


@exercise(count_flips, "zip(before, after) pairs each prompt with itself.", "Count (False, True), then (True, False).")
def check_count_flips(answer: Function) -> None:
    table(
        answer,
        ([False, False, True], [True, True, True], (2, 0)),
        ([True, False], [False, True], (1, 1)),
        ([True, False], [True, False], (0, 0)),
    )


def accuracy(trials: list[tuple[str, bool]]) -> tuple[float, int]:
    prompts = {prompt for prompt, _ in trials}
    outcomes = [[right for asked, right in trials if asked == prompt] for prompt in prompts]
    return sum(sum(rights) / len(rights) for rights in outcomes) / len(prompts), len(prompts)


@exercise(
    accuracy,
    "Group the trials by prompt first. The sample size is the number of groups.",
    "Give each prompt the share of its trials that were right, then average those shares.",
)
def check_accuracy(answer: Function) -> None:
    table(
        answer,
        ([("a", True), ("b", False)], (0.5, 2)),
        ([("a", True)] * 9 + [("b", False)], (0.5, 2)),
        ([("a", True), ("a", False), ("b", True)], (0.75, 2)),
    )


EXERCISES = [check_count_flips, check_accuracy]
