"""Cases that could not be measured: how they are told, and when they are too many to go on without."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from lesionflow.errors import InputError, counted, listing
from lesionflow.images.cases import NOT_GIVEN, Measurement

MOST_FAILED = 0.2
CHANCE = 0.01  # of a false alarm that failures follow the class
LEAST_GAP = 0.05
REMEDY = "Mend those files or settings, or take the cases out of the table and say so in your paper."


def among(ids: Sequence[str], found: Sequence[Measurement], optional: bool) -> dict[str, Measurement]:
    """By case id. To lack an optional sequence is no failure."""
    pairs = zip(ids, found, strict=True)
    return {name: one for name, one in pairs if one.cause and not (optional and one.cause == NOT_GIVEN)}


def by_cause(failed: Mapping[str, Measurement]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, measurement in failed.items():
        found[measurement.cause].append(name)
    return found


def naming(names: Sequence[str], failed: Mapping[str, Measurement]) -> str:
    detail = failed[names[0]].detail
    return listing(names, 5) + f" (for the first: {detail})" * bool(detail)


def refuse_many(failed: Mapping[str, Measurement], cases: int, title: str) -> None:
    if len(failed) > max(MOST_FAILED * cases, 1) or len(failed) == cases:
        raise InputError(
            f"Cannot measure {title} of {len(failed)} of {counted(cases, 'case')}, which is more than "
            f"{MOST_FAILED:.0%}. {REMEDY}{_causes(failed)}"
        )


def refuse_following_class(failed: Mapping[str, Measurement], classes: Mapping[str, str], title: str) -> None:
    """The cases that remain would then be easier or harder than the clinic's. `classes` is by case id."""
    if not failed:
        return
    from scipy.stats import fisher_exact  # slow to import

    names = sorted(set(classes.values()))
    for name in names if len(names) > 1 else ():
        own = [case in failed for case, label in classes.items() if label == name]
        lost, others_lost, others = sum(own), len(failed) - sum(own), len(classes) - len(own)
        counts = [[lost, len(own) - lost], [others_lost, others - others_lost]]
        gap = lost / len(own) - others_lost / others
        if gap >= LEAST_GAP and fisher_exact(counts, alternative="greater").pvalue < CHANCE / len(names):
            raise InputError(
                f"Cannot measure {title} of {lost} of {len(own)} cases of {name!r}, but of only {others_lost} of "
                f"the other {others}. Leaving them out would bias the results. {REMEDY}{_causes(failed)}"
            )


def _causes(failed: Mapping[str, Measurement]) -> str:
    return "".join(
        f"\n  {counted(len(names), 'case')}: {cause}.\n    {naming(names, failed)}"
        for cause, names in by_cause(failed).items()
    )
