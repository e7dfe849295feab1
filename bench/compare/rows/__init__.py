"""The rows of the table, one a file. Each has `run`, and `prepare` if it keeps anything in the cache."""
