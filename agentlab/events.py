"""Names that programs import from here. They are defined in messages.py, records.py, trace.py and jsonl.py."""

from agentlab.jsonl import appender, read_lines, to_line
from agentlab.messages import AGENT_NOTE, Json, blocks, is_thinking, text_of
from agentlab.records import Listener
from agentlab.trace import HEADER, KEY, Trace, common_prefix, request_bodies, settings_of

__all__ = [
    "AGENT_NOTE",
    "HEADER",
    "KEY",
    "Json",
    "Listener",
    "Trace",
    "appender",
    "blocks",
    "common_prefix",
    "is_thinking",
    "read_lines",
    "request_bodies",
    "settings_of",
    "text_of",
    "to_line",
]
