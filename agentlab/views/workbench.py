"""A name that programs import from here. It is defined in experiments/workbench.py."""

from agentlab.experiments.workbench import Workbench

__all__ = ["Workbench"]
