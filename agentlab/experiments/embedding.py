"""Pickers that need no key. They match words to words, and stand in for no model."""

import functools
import re
from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any

from agentlab.messages import Json
from agentlab.settings import SetupError, setting

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model.onnx")
NO_RUNTIME = (
    "The embedding picker needs onnxruntime, which is left out where it has no wheel: on Python 3.15, on Python 3.14 "
    "with an Intel Mac or macOS 13, and before macOS 13. To get it, delete .venv and run start.py with Python 3.13, "
    "or in a conda environment run `conda install -c conda-forge onnxruntime`. Then run `agentlab doctor --download`."
)


class Ranker(ABC):
    """Picks the tool whose name and description are most like the prompt, or none if none reaches `threshold`."""

    label: str
    threshold: float

    @abstractmethod
    def likeness(self, a: str, b: str) -> float: ...

    def rank(self, tools: list[Json], prompt: str) -> list[tuple[float, str]]:
        """(likeness, name) for each tool, best first."""
        scores = []
        for tool in tools:
            score = self.likeness(prompt, words(tool))
            scores.append((round(score, 4), tool["name"]))
        return sorted(scores, reverse=True)

    def __call__(self, tools: list[Json], prompt: str) -> str | None:
        for score, name in self.rank(tools, prompt):
            if score >= self.threshold:
                return name
        return None

    def __repr__(self) -> str:
        return f"<Picker: {self.label}>"


def words(tool: Json) -> str:
    name = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", tool["name"])
    if not tool["description"]:
        return name
    return f"{name}: {tool['description']}"


class Embedding(Ranker):
    label = "embedding proxy (all-MiniLM-L6-v2), not Claude"

    def __init__(self, tokenizer: Path, model: Path, threshold: float) -> None:
        import onnxruntime
        import tokenizers

        self.threshold = threshold
        self.tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)  # the length that the model was made for
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a class may share this machine
        self.session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        self.embed = functools.cache(self._embed)

    def _embed(self, text: str) -> Any:
        tokens = self.tokenizer.encode(text)
        feed = {
            "input_ids": [tokens.ids],
            "attention_mask": [tokens.attention_mask],
            "token_type_ids": [tokens.type_ids],
        }
        token_vectors = self.session.run(None, feed)[0][0]
        vector = token_vectors.mean(axis=0)
        length = (vector @ vector) ** 0.5
        return vector / length

    def likeness(self, a: str, b: str) -> float:
        return float(self.embed(a) @ self.embed(b))


class SharedWords(Ranker):
    """What the lessons fall back on when the embedding model cannot be had."""

    label = "shared-words proxy, not Claude"
    threshold = 0.01

    def likeness(self, a: str, b: str) -> float:
        first = set(re.findall(r"\w{4,}", a.lower()))
        second = set(re.findall(r"\w{4,}", b.lower()))
        return len(first & second) / max(1, len(first | second))


def check_runtime() -> None:
    try:
        import_module("onnxruntime")
    except ModuleNotFoundError:
        raise SetupError(NO_RUNTIME) from None
    except ImportError as error:
        raise SetupError(
            f"onnxruntime is installed, but did not load ({error}). On Windows it needs Microsoft's Visual C++ "
            "Redistributable."
        ) from None


def model_files(download: bool) -> list[Path]:
    """The paths of FILES. Nothing is downloaded to a computer that could not run it."""
    check_runtime()
    folder = setting("AGENTLAB_EMBEDDING_DIR")
    if folder:
        for name in FILES:
            if not Path(folder, name).is_file():
                raise SetupError(f"AGENTLAB_EMBEDDING_DIR names a folder without {name}.")
        return [Path(folder, name) for name in FILES]
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(REPOSITORY, name, local_files_only=True)) for name in FILES]
    except Exception:  # the hub's client raises many kinds, and the remedy is the same
        cause = "is not downloaded"
    if download:
        try:
            return [Path(hf_hub_download(REPOSITORY, name)) for name in FILES]
        except Exception as error:
            cause = f"could not be downloaded ({type(error).__name__})"
    raise SetupError(
        f"The embedding model {REPOSITORY} (90 MB) {cause}. With a network, run `agentlab doctor --download`; "
        "without one, set AGENTLAB_EMBEDDING_DIR to a copy."
    )


def embedding_picker(threshold: float = 0.15) -> Embedding:
    """A proxy for a model's choice. It is downloaded once, with a progress bar."""
    tokenizer, model = model_files(download=True)
    try:
        return Embedding(tokenizer, model, threshold)
    except Exception as error:
        raise SetupError(f"The embedding model at {model} did not load ({error}). Delete it and try again.") from None
