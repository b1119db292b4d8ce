"""Serving a site on this machine."""
