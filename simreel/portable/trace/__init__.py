"""Recording a log from an author's script, or from the rows of a table."""
