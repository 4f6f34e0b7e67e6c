"""Names that programs import from here. They are defined in agentlab/stats.py."""

from agentlab.stats import Difference, paired, wilson

__all__ = ["Difference", "paired", "wilson"]
