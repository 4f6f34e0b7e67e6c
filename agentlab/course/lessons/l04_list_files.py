import difflib

from agentlab.course.exercise import Function, exercise, table
from agentlab.wire.scripts import Play, Scene, report, script, use

FILES = {
    "README.md": "The bakery's notes. Recipes are in recipes/.\n",
    "recipes/buns.md": "# Buns\nWhite flour, milk, butter, cardamom.\nProve for 1 hour.\n",
    "recipes/dark-rye.md": "# Dark rye\nRye flour, treacle, caraway.\nProve for 14 hours.\n",
    "recipes/focaccia.md": "# Focaccia\nWhite flour, olive oil, rosemary.\nProve for 3 hours.\n",
}


@script("Which recipe uses caraway?", r"which recipes? uses? ([\w ]+)", "list_files read_file")
def ingredient(scene: Scene) -> Play:
    listed = yield use("list_files", "I do not know the files yet.", path=".")
    names = [name for name in listed.text.splitlines() if name.startswith("recipes/") and not name.endswith("/")]
    if not names:
        return report(listed, "I see no recipes in this listing:")
    texts = yield [use("read_file", path=name) for name in names]
    found = [name for name, got in zip(names, texts, strict=True) if scene.match[1].lower() in got.text.lower()]
    return f"{' and '.join(found) or 'No recipe'} uses {scene.match[1]}."


@script("How long does the dough in rye.md prove?", r"dough in (\S+) prove", "list_files read_file")
def proving(scene: Scene) -> Play:
    name = scene.match[1]
    got = yield use("read_file", path=name)
    if got.failed:
        listed = yield use("list_files", "That path is wrong, so I will look for the right one.", path=".")
        close = [other for other in listed.text.splitlines() if other.endswith(name)]
        if not close:
            return f"Nothing here looks like {name}."
        got = yield use("read_file", path=(name := close[0]))
    return next((f'{name} says "{line}"' for line in got.text.splitlines() if "Prove" in line), f"{name} does not say.")


SCRIPTS = [ingredient, proving]


def not_found(path: str, names: list[str]) -> str:
    by_ending = {name.split("/")[-1]: name for name in names}
    close = difflib.get_close_matches(path, list(by_ending), n=1)
    return f"There is no file {path}." + (f" Did you mean {by_ending[close[0]]}?" if close else "")


@exercise(
    not_found,
    'A long folder name spoils the likeness. Make a dictionary from name.split("/")[-1] to the whole name.',
    "difflib.get_close_matches(path, endings, n=1) returns a list: the best match, or nothing.",
)
def check_not_found(answer: Function) -> None:
    names = ["hours.txt", "till.py", "recipes/dark-rye.md"]
    table(
        answer,
        ("til.py", names, "There is no file til.py. Did you mean till.py?"),
        ("rye.md", names, "There is no file rye.md. Did you mean recipes/dark-rye.md?"),
        ("zebra.json", names, "There is no file zebra.json."),
    )


def worth_listing(name: str) -> bool:
    folders = name.split("/")[:-1]
    return not any(folder.startswith(".") or folder == "node_modules" for folder in folders)


@exercise(
    worth_listing,
    'name.split("/")[:-1] gives the folders that a file is in.',
    "Test each folder's whole name, at any depth. The file's own name does not matter.",
)
def check_worth_listing(answer: Function) -> None:
    table(
        answer,
        *[(name, True) for name in ("till.py", ".gitignore", "docs/node_modules.md")],
        *[(name, False) for name in (".git/config", "web/node_modules/a/index.js", "app/.venv/lib/x.py")],
    )


EXERCISES = [check_not_found, check_worth_listing]
