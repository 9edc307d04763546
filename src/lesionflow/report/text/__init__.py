"""The prose: the answer, the Methods and the checklists. All of it is plain text, which the page escapes."""
