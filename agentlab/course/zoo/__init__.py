"""The zoo: forty tools, prompts for them, and what a real model made of both."""

from agentlab.course.zoo.data import FAMILY, cases, rows, tools
from agentlab.course.zoo.experiments import experiment

__all__ = ["FAMILY", "cases", "experiment", "rows", "tools"]
