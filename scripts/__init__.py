"""Maintainers' tasks. start.py runs them."""
