"""Keeping what was fitted on the whole cohort."""

from collections.abc import Sequence
from dataclasses import replace

from lesionflow.classifiers import classifier_of
from lesionflow.features.transform import fit_transform
from lesionflow.model.opening import member_classifier
from lesionflow.model.predictor import FittedCell, FittedView, Predictor
from lesionflow.recipe import View
from lesionflow.search.resample import Resampler
from lesionflow.search.selection import Pick

SCREE_LENGTH = 30


def keep_predictor(resampler: Resampler, picks: Sequence[Pick]) -> Predictor:
    searches, (cohort, split, _) = resampler.method.searches, resampler.folds

    def fit_view(view: View) -> FittedView:
        """Again, as only its output was cached. This time every column gets a median, for new cases' gaps."""
        depth = max(pick.cell.k for pick in picks if searches[pick.search].view == view)
        transform = fit_transform(view, cohort, split.train, depth, gaps_expected=True)
        if transform.axes is not None:  # the scree plot and the scatter look beyond the kept components
            transform = fit_transform(view, cohort, split.train, max(depth, SCREE_LENGTH), gaps_expected=True)
            transform = replace(transform, axes=None if transform.axes is None else transform.axes[:, : max(depth, 2)])
        return FittedView(view.harmonise_by, transform)

    views, members = list(dict.fromkeys(searches[pick.search].view for pick in picks)), []
    for pick in picks:
        search, member = searches[pick.search], resampler.members[pick]
        place, setting = views.index(search.view), search.setting(pick.cell._replace(k=member.kept))
        arrays = classifier_of(search).to_arrays(member.state)
        members.append(FittedCell(place, member.width, search.classifier, search.options, setting, arrays))
    return _pruned(Predictor(list(map(fit_view, views)), members, resampler.blend(picks)))


def _pruned(predictor: Predictor) -> Predictor:
    """New cases need only the features that a lone sparse classifier selected."""
    member, (harmonise_by, transform) = predictor.members[0], predictor.views[0]
    classifier = member_classifier(member)
    if len(predictor.members) > 1 or not classifier.SPARSE or transform.axes is not None or member.arrays is None:
        return predictor
    used, state = classifier.pruned(classifier.from_arrays(member.arrays))
    if not len(used):
        return predictor
    member = member._replace(width=len(used), arrays=classifier.to_arrays(state))
    return replace(predictor, views=[FittedView(harmonise_by, transform.keeping(used))], members=[member])
