"""What a check says about an answer."""

from dataclasses import dataclass

from agentlab.course.exercise import notice
from agentlab.views.style import Picture


@dataclass(frozen=True)
class Verdict:
    title: str  # "Right", "Not yet" or "Not tried"
    text: str
    below: Picture | None = None  # such as the exchange that went wrong

    def picture(self) -> Picture:
        said = notice(self.title, self.text)
        if self.below is None:
            return said
        return Picture(said.html + self.below.html, f"{said.text}\n{self.below.text}".rstrip())
