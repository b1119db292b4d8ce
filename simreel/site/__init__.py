"""Markdown and models into a static site."""
