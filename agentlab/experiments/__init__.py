"""Measuring how tool descriptions change which tool is picked."""
