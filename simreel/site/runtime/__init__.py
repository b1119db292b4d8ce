"""The Python that readers load into their browsers, and its licences."""
