"""report.html and its figures, made from the published tables. No statistic is computed here."""
