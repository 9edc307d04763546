"""From labels as they are written to classes."""

from collections import defaultdict
from collections.abc import Sequence

from lesionflow.config.data import LabelConfig
from lesionflow.errors import InputError, listing, suggestion
from lesionflow.reading.account import Account
from lesionflow.reading.spelling import fold, is_missing, is_number, level_key, unify

MOST_CLASSES = 50


def assign_classes(
    labels: Sequence[str], ids: Sequence[str], data: LabelConfig, account: Account, known: Sequence[str] = ()
) -> list[str | None]:
    """The class of each case, or None if it is left out. `known` are the classes of a model, if there is one."""
    labels = unify(labels)
    if not known and "" in labels and len(ticks := set(labels) - {""}) == 1:
        raise InputError(f"data.label: {blank_question(ticks.pop())}")
    members = _members(data, labels, all_must_occur=not known)
    if members:  # another cohort may be labelled with the merged classes already
        members = {level_key(name): name for name in known} | members
    named = {*members, *map(level_key, known)}
    gaps = _gaps(set(labels), named, data.positive)
    left_out = defaultdict(list)
    classes: list[str | None] = []
    for name, label in zip(ids, labels, strict=True):
        found = None if label in gaps else members.get(level_key(label)) if members else label
        if found is None:
            left_out["no label" if label in gaps else f"class {label!r} is not in data.classes"].append(name)
        classes.append(found)
    for why, names in left_out.items():
        account.leave_out("row", names, why)
    if not any(classes):
        raise InputError(f"data.label: no case has a label. The first ones are {listing(ids, 3)}.")
    return classes


def blank_question(tick: str) -> str:
    return (
        f"the label is {tick!r} or empty. If empty means the other class, name that class, as in `blank_label: no`. "
        "If it means unknown, there is a single class, and a study needs two."
    )


def ordered_classes(present: set[str], data: LabelConfig, account: Account) -> list[str]:
    """Of two, the negative and then the positive. More are sorted."""
    classes = sorted(present)
    if len(classes) < 2:
        raise InputError(f"data.label: there is a single class, {listing(classes)}. A study needs two or more.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"data.label has {len(classes)} different values, such as {listing(classes, 3)}. "
            f"It should hold classes, at most {MOST_CLASSES}."
        )
    if len(classes) > 2:
        for name in [] if data.classes else filter(is_missing, classes):
            account.note(
                f"The label {name!r} is read as a class. If it means unknown, list the others in data.classes."
            )
        if data.positive is not None:
            account.note(
                f"data.positive is not used with {len(classes)} classes. data.classes can merge them into two."
            )
        return classes
    positive = level_key(data.positive or "")
    if positive not in map(level_key, classes):
        given = "" if data.positive is None else f", and {data.positive!r} is neither"
        raise InputError(f"data.positive must say which of {listing(classes)} is the positive class{given}.")
    return sorted(classes, key=lambda name: level_key(name) == positive)


def model_classes(present: set[str], known: Sequence[str], positive: str | None, account: Account) -> dict[str, int]:
    """The model's class for each of another cohort. With two, `positive` lets that cohort have its own coding."""
    places = {level_key(name): place for place, name in enumerate(known)}
    if len(known) == 2 and positive is not None and places.get(level_key(positive)) != 1:
        own = {name: int(level_key(name) == level_key(positive)) for name in present}
        if len(set(own.values())) == len(own):
            account.note(f"Read {', '.join(f'{name!r} as {known[own[name]]!r}' for name in sorted(own))}.")
            return own
    if unknown := sorted(name for name in present if level_key(name) not in places):
        raise InputError(
            f"The labels {listing(unknown)} are not among the model's classes, {listing(known)}. "
            "Map them with `classes`, as in `classes: {model's class: [label, label]}`."
        )
    return {name: places[level_key(name)] for name in present}


def _members(data: LabelConfig, labels: Sequence[str], all_must_occur: bool) -> dict[str, str]:
    """The class that data.classes gives each label, by the label's key."""
    present = {level_key(label) for label in labels}
    members: dict[str, str] = {}
    for name, listed in data.members().items():
        for label in listed:
            if all_must_occur and level_key(label) not in present:
                raise InputError(
                    f"data.classes: no case has the label {label!r}. {suggestion(label, sorted(set(labels)))}"
                )
            if members.setdefault(level_key(label), name) != name:
                raise InputError(f"data.classes: {label!r} is in both {members[level_key(label)]!r} and {name!r}.")
    return members


def _gaps(labels: set[str], named: set[str], positive: str | None) -> set[str]:
    """The labels that mean "not known". None and NA are classes, unless the `named` or other ones leave no room."""
    doubtful = {label for label in labels - {""} if is_missing(label)}
    others = labels - doubtful - {""}
    doubtful = {label for label in doubtful if level_key(label) not in named | {level_key(positive or "")}}
    if len(others) < 2 and len(labels - {""}) == 2 and not named:
        return {""}
    if named or all(map(is_number, others)):
        return {"", *doubtful}
    words = ("none",) if len(others) == 2 and positive is not None else ("none", "na")
    return {"", *(label for label in doubtful if fold(label) not in words)}
