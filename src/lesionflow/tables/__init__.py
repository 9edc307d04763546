"""The result tables: one function for each file, from a finished study."""
