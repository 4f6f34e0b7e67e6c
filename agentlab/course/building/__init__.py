"""The agent that the learner builds: our version of each stage, its check, and keeping theirs."""
