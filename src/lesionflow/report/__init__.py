"""report.html, report.docx and their figures, made from the published tables. No statistic is computed here."""
