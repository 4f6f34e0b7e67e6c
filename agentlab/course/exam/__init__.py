"""The exam: a whole agent, in any language, judged by its requests and its files."""
