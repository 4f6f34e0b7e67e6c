"""A trace as HTML and text, and the widgets around them."""
