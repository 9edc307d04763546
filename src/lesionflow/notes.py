"""A remark for the user. Its first line names no case, patient or file, so that a report can show it to anyone."""


def note(sentence: str, naming: str = "") -> str:
    """`naming` says which cases or files are meant."""
    return f"{sentence}\n    {naming}" if naming else sentence


def without_names(text: str) -> str:
    return text.partition("\n")[0]
