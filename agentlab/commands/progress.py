"""`agentlab progress`: what one learner or a whole room has passed, and who is stuck where.

On a hub, root runs this over other people's folders. So it reads their progress files, and never runs their code.
"""

import csv
import io
import os
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import astuple, dataclass
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from agentlab.cli import LESSONS_DIR
from agentlab.commands.workbook import MANIFEST, lessons_folder
from agentlab.course import progress
from agentlab.course.standing import Standing, standings
from agentlab.experiments.report import inert
from agentlab.views.style import visible

USUAL_NAMES = ("lessons", LESSONS_DIR)
COLUMNS = ["learner", "lesson", "exercise", "kind", "state", "tries", "time", "complaint"]
COLOURS = {"passed": "green", "stuck": "red", "trying": "yellow"}
LONGEST_COMPLAINT = 200  # in the table. The CSV has all that was stored.


@dataclass(frozen=True)
class Learner:
    name: str
    rows: list[Standing]  # none if the file could not be read
    problem: str


def main(args: Namespace) -> int:
    named = args.folders
    if not named:
        named = [own_folder(args.dir)]
    folders = []
    for folder in named:
        folders += lesson_folders(folder.expanduser().resolve())
    folders = list(dict.fromkeys(folders))

    uses = Counter(short_name(folder) for folder in folders)
    learners = []
    for folder in folders:
        name = short_name(folder)
        if uses[name] > 1:
            name = str(folder)
        learners.append(read_learner(name, folder))

    if args.csv:
        write_csv(learners)
    else:
        show_tables(learners)
    troubled = [learner for learner in learners if learner.problem]
    for learner in troubled:
        print(one_line(f"agentlab: {learner.name}: {learner.problem}"), file=sys.stderr)
    if not any(learner.rows for learner in learners):
        return 2
    if troubled:
        return 1
    return 0


def own_folder(named: Path | None) -> Path:
    if named is None and Path(progress.FILE).exists():
        return Path.cwd()
    return lessons_folder(named)


def lesson_folders(folder: Path) -> list[Path]:
    """The folder itself, or the learners' folders in it. One that cannot be searched is kept, to be reported."""
    try:
        if holds_lessons(folder):
            return [folder]
        children = sorted(folder.iterdir())
    except OSError:
        return [folder]
    found = []
    for child in children:
        if child.name.startswith(".") or child.name == "lost+found":
            continue
        for place in [child, *(child / name for name in USUAL_NAMES)]:
            try:
                if holds_lessons(place):
                    found.append(place)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                found.append(place)
                break
    return found or [folder]


def holds_lessons(folder: Path) -> bool:
    names = os.listdir(folder)
    return progress.FILE in names or MANIFEST in names


def short_name(folder: Path) -> str:
    if folder.name in USUAL_NAMES:
        return folder.parent.name
    return folder.name


def read_learner(name: str, folder: Path) -> Learner:
    try:
        if not holds_lessons(folder):
            return Learner(name, [], f"There is no {progress.FILE} in {folder}, or in a learner's folder inside it.")
        entries, damage = progress.read(folder / progress.FILE)
    except OSError as error:
        return Learner(name, [], f"Cannot read {error.filename or folder}: {error.strerror}.")
    except ValueError as error:
        return Learner(name, [], str(error))
    return Learner(name, standings(entries), damage)


def write_csv(learners: list[Learner]) -> None:
    rows: list[list[object]] = []
    for learner in learners:
        for standing in learner.rows:
            rows.append([learner.name, *astuple(standing)])
        if learner.problem:
            rows.append([learner.name, "", "", "", "unreadable", "", "", learner.problem])
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(inert(visible(str(cell))) for cell in row)
    sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))  # Excel needs the BOM


def show_tables(learners: list[Learner]) -> None:
    console = Console()
    console.print(summary(learners))
    alone = len(learners) == 1
    headings = ["Lesson", "Exercise", "State", "Tries", "Last complaint"]
    if not alone:
        headings.insert(0, "Learner")
    details = new_table(headings)
    for learner in learners:
        for row in learner.rows:
            if alone:
                details.add_row(*cells(row))
            elif row.state in ("stuck", "trying"):  # in a room, only those who may want help
                details.add_row(Text(one_line(learner.name)), *cells(row))
    if details.row_count:
        details.caption = "* a stage of the agent"
        console.print()
        console.print(details)


def summary(learners: list[Learner]) -> Table:
    table = new_table(["Learner", "Stages", "Next stage", "Extras passed", "Stuck on"])
    for learner in learners:
        name = Text(one_line(learner.name))
        if not learner.rows:
            table.add_row(name, "unreadable")
            continue
        stages = [row for row in learner.rows if row.kind == "stage"]
        to_do = [row.exercise for row in stages if row.state != "passed"]
        extras = [row for row in learner.rows if row.kind == "extra" and row.state == "passed"]
        stuck = [row.exercise for row in learner.rows if row.state == "stuck"]
        passed = f"{len(stages) - len(to_do)} of {len(stages)}"
        next_stage = Text(one_line(next(iter(to_do), "")))
        table.add_row(name, passed, next_stage, str(len(extras)), Text(one_line(", ".join(stuck)), "red"))
    return table


def cells(row: Standing) -> list[Text]:
    """As Text, since rich would read a plain string such as "[red]" as markup."""
    exercise = Text(one_line(row.exercise))
    if row.kind == "stage":
        exercise = Text(one_line(f"*{row.exercise}"), "bold")
    complaint = Text(one_line(row.complaint))
    complaint.truncate(LONGEST_COMPLAINT, overflow="ellipsis")
    number = Text(one_line(row.lesson.split("_")[0]))
    return [number, exercise, Text(row.state, COLOURS.get(row.state, "")), Text(str(row.tries)), complaint]


def new_table(headings: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption_justify="left")
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def one_line(text: str) -> str:
    return " ".join(visible(text).split())
