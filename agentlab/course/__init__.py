"""What the lessons need beside their notebooks."""
