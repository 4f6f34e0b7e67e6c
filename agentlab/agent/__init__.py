"""What the learner rebuilds, one file an idea. Start with loop.py."""
