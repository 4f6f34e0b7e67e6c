"""One module a lesson: its practice FILES, stand-in SCRIPTS and EXERCISES."""
