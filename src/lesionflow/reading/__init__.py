"""From a study's files to a cohort. There is one way through, and `assemble` walks it.

files           sources
sheets          formats, heading, sheet, turning
a table         table, numbers
a row a case    layouts, axis_row, spectrum_files, records, stacking
joined tables   gathering, keys, joining
who, and what   identity, setting_aside, classes, groupings
images          images
predictors      roles, extractors, contents, encoding, grid; for a trained model, new_cases
the cohort      gaps, leaks; for spectra, screening, averaging

`lesionflow.proposing` walks the same way for `init`, and writes down each question instead of stopping at it.
"""
