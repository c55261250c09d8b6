"""The tumor networks, their weights and their results."""
