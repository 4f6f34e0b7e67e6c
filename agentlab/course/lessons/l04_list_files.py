import difflib

from agentlab.course.comparing import compare
from agentlab.course.exercise import Function, exercise
from agentlab.course.inputs import Arguments, Dice, every, generated, joined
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
        name = close[0]
        got = yield use("read_file", path=name)
    for line in got.text.splitlines():
        if "Prove" in line:
            return f'{name} says "{line}"'
    return f"{name} does not say."


SCRIPTS = [ingredient, proving]


def not_found(path: str, names: list[str]) -> str:
    by_ending = {}
    for name in names:
        ending = name.split("/")[-1]
        by_ending[ending] = name

    close = difflib.get_close_matches(path, list(by_ending), n=1)
    if close:
        return f"There is no file {path}. Did you mean {by_ending[close[0]]}?"
    return f"There is no file {path}."


@exercise(
    not_found,
    'A long folder name spoils the likeness. Make a dictionary from name.split("/")[-1] to the whole name.',
    "difflib.get_close_matches(path, endings, n=1) returns a list: the best match, or nothing.",
)
def check_not_found(answer: Function) -> None:
    # Each path is plainly close to one of these names or to none, since the exercise does not say how close is close.
    names = ["hours.txt", "till.py", "recipes/dark-rye.md", "the/old/shop/accounts/wages.csv"]
    paths = ["hour.txt", "huors.txt", "til.py", "rye.md", "dark-rye.md", "wage.csv", "wages.csv", "zebra.json", "q"]

    def request(dice: Dice) -> Arguments:
        return dice.pick(paths), dice.different(names, 0, 4)

    compare(answer, not_found, generated(request, 120))


def worth_listing(name: str) -> bool:
    folders = name.split("/")[:-1]
    for folder in folders:
        if folder.startswith("."):
            return False
        if folder == "node_modules":
            return False
    return True


@exercise(
    worth_listing,
    'name.split("/")[:-1] gives the folders that a file is in.',
    "Test each folder's whole name, at any depth. The file's own name does not matter.",
)
def check_worth_listing(answer: Function) -> None:
    folders = ["", *joined(["web/", ".git/", ".venv/", "v1.2/", "node_modules/", "my_node_modules/"], 3)]
    folders += [".cache/", "node_modules_old/", "node/", "a/b/c/d/.e/"]
    names = []
    for folder, file in every(folders, ["a.py", ".gitignore", "node_modules.md"]):
        names.append(folder + file)
    compare(answer, worth_listing, every(names))


EXERCISES = [check_not_found, check_worth_listing]
