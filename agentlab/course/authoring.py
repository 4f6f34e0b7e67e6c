"""The names with which an instructor writes exercises and scripts of their own. See docs/teaching.md."""

from agentlab.course.exercise import Wrong, exercise, expect, require, table
from agentlab.wire.scripts import script, use

__all__ = ["Wrong", "exercise", "expect", "require", "script", "table", "use"]
