"""The figures. Each function returns its drawing and caption, or nothing if the study has no table for it."""
