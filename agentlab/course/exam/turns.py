"""What a stage is made of. It is a generator, which yields a Turn and is sent what was Seen."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.messages import Json
from agentlab.wire.scripts import Got, Use


@dataclass(frozen=True)
class Turn:
    """One prompt, and what the stand-in does about it."""

    prompt: str
    rounds: list[list[Use]] = field(default_factory=list)  # the calls of each reply
    answer: str = "Done."  # the reply after those
    consent: str = "y"  # the line for an agent that asks before a call
    cut_off: str = ""  # the stop reason of the last round, if that is to be cut off
    endless: bool = False  # the last round is repeated until the agent gives up
    lesson: str = ""  # if it is not the stage's own


@dataclass(frozen=True)
class Seen:
    request: Json  # the last of the turn
    results: list[Got]  # in the order of the calls, as far as they were answered


Course = Generator[Turn, Seen, None]


@dataclass(frozen=True)
class Stage:
    name: str
    lesson: str
    shows: str  # what an agent that passes has done
    course: Callable[[Path], Course]  # it is given the agent's folder
