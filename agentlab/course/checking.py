"""The part of `lab` that marks exercises. Each is known by the name of the function that the learner writes."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from agentlab.course.contents import Content
from agentlab.course.exercise import Exercise, Function, notice
from agentlab.course.progress import Entry, Notes, code_hash
from agentlab.course.verdict import Verdict
from agentlab.views import style

LONGEST_NOTE = 1000  # characters of a verdict that go into the progress file


class Checker:
    def __init__(self, content: Content, stages: list[Exercise]) -> None:
        self._content = content
        self._exercises = {exercise.solution.__name__: exercise for exercise in [*stages, *content.exercises]}
        self._hints: Counter[str] = Counter()
        self._stage_names = {stage.solution.__name__ for stage in stages}
        self._progress = Notes(Path.cwd())

    def _exercise(self, answer: Function) -> Exercise:
        name = str(getattr(answer, "__name__", getattr(answer, "name", answer)))
        if name not in self._exercises:
            raise ValueError(f"No exercise here asks for {name!r}. Keep the name: {', '.join(self._exercises)}.")
        return self._exercises[name]

    def _judge(self, exercise: Exercise, answer: Function) -> Verdict:
        return Verdict(*exercise.judge(answer))

    def check(self, answer: Function) -> style.Picture:
        exercise = self._exercise(answer)
        verdict = self._judge(exercise, answer)
        picture = verdict.picture()
        problem = self._note_verdict(exercise.solution.__name__, answer, verdict)
        if not problem:
            return picture
        warning = notice("Progress", problem)
        return style.Picture(picture.html + warning.html, f"{picture.text}\n{warning.text}")

    def _note_verdict(self, name: str, answer: Function, verdict: Verdict) -> str:
        entry = Entry(
            lesson=self._content.stem,
            exercise=name,
            stage=name in self._stage_names,
            verdict=verdict.title,
            text=verdict.text[:LONGEST_NOTE],
            code=code_hash(answer, self._exercises),
            time=datetime.now(UTC).isoformat(timespec="seconds"),
        )
        return self._progress.add(entry)

    def hint(self, answer: Function) -> style.Picture:
        found = self._exercise(answer)
        name = found.solution.__name__
        self._hints[name] += 1
        more = f"Next: lab.solution({name})"
        if self._hints[name] < len(found.hints):
            more = "Run this again for another."
        return notice("Hint", "\n".join([*found.hints[: self._hints[name]], more]))

    def solution(self, answer: Function) -> style.Picture:
        return self._exercise(answer).shown_solution()
