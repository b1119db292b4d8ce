"""Turning a Markdown article into an HTML page."""
