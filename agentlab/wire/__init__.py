"""All that sits under the SDK: the sources of replies, the trace and the caps."""
