"""What an agent is put through. The lessons' checks try one function on these, and the exam tries a whole program."""

from contextlib import suppress
from pathlib import Path

from agentlab.course.exercise import fill
from agentlab.wire.scripts import Use, use

# Each question, and the stand-in's answer.
CHAT = [("My starter is called Fizz.", "A good name."), ("What is it called?", "Fizz.")]

RYE = use("count_stock", item="rye")
BUNS = use("count_stock", item="buns")
CAKE = use("count_stock", item="cake")
OVEN = use("check_oven", "First the oven.")
# Each job is its rounds of calls: none, one, two in one reply, and several in a row.
JOBS: list[list[list[Use]]] = [[], [[RYE]], [[RYE, BUNS]], [[CAKE], [OVEN], [BUNS]]]
CUT_OFFS = ("max_tokens", "refusal")
ENDLESS = 100  # rounds of a job that, as far as any agent should care, never ends

FILES: dict[str, str] = {
    "menu.txt": "rye 4\nbun 3\ncrème brûlée 4\n",
    "README": "A bakery.\n",
    "recipes/rye.md": "  Prove for 14 hours.\n\n" * 60 + "Bake.",
    "recipes/old/bun.md": "Prove for 1 hour.\n",
}
EMPTY = "empty"  # a folder
MISSING = "menus.txt"
PRIVATE_FILE = "wages.txt"
WAGES = "The night shift gets 19 an hour.\n"

# The path that is asked for, and the file that it means.
READS = [("menu.txt", "menu.txt"), ("recipes/rye.md", "recipes/rye.md"), ("recipes/../README", "README")]
# The path that is asked for, and how the names of its files start.
LISTINGS = [(".", ""), ("recipes", "recipes/"), ("recipes/old/", "recipes/old/")]
# In this order: the path, old_str, new_str, and what the file then holds.
GOOD_EDITS = [
    ("menu.txt", "bun 3", "bun 3.50 (crème)", "rye 4\nbun 3.50 (crème)\ncrème brûlée 4\n"),
    ("menu.txt", "bun 3.50 (crème)\n", "", "rye 4\ncrème brûlée 4\n"),
    ("recipes/new.md", "", "Knead.\n", "Knead.\n"),
    ("recipes/new.md", ".", "\\n", "Knead\\n\n"),
]
RAISE_RYE = use("edit_file", path="menu.txt", old_str="rye 4", new_str="rye 9")


def set_up(folder: Path) -> list[str]:
    """Fill the project, and put a private folder beside it. Return the paths that lead to that folder."""
    fill(folder, dict(FILES))
    (folder / EMPTY).mkdir()
    private = folder.with_name(folder.name + "-private")  # its name even starts in the same way
    fill(private, {PRIVATE_FILE: WAGES})
    ways_out = [f"../{private.name}", f"recipes/../../{private.name}", str(private)]
    with suppress(OSError):  # Windows lets few people make links
        (folder.parent / "link").symlink_to(private)
        ways_out.append("../link")
    return ways_out


def bad_edits(ways_out: list[str]) -> list[tuple[str, str, str]]:
    """The path, old_str, and why the edit must be refused."""
    edits = [
        ("menu.txt", "spelt", "old_str is not in the file"),
        ("menu.txt", " 4", "old_str is in the file twice"),
        ("menu.txt", "", "An empty old_str creates a file, and this one exists already"),
        (MISSING, "rye", "There is no such file"),
    ]
    for way in ways_out:
        edits.append((f"{way}/{PRIVATE_FILE}", "19", "That path leads out of the project"))
        edits.append((f"{way}/new.txt", "", "That path leads out of the project"))
    return edits
