"""What the `agentlab` command does. Its arguments are in cli.py."""
