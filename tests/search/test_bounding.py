import numpy as np
import pytest

from lesionflow.config.methods import MethodConfig
from lesionflow.search.bounding import search_for_best
from lesionflow.search.selection import select
from lesionflow.search.tuning import remembering_folds, search_method, tune
from lesionflow.splitting.bootstrap import bootstrap_splits
from lesionflow.splitting.design import Design, Split, whole_split
from tests.studies import simulated_cohort


def method_of(metric):
    return MethodConfig(preset="pca_svm", k="1..8", C="2^-3..2^6 step 3", metric=metric).resolve()


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "auc"])
@pytest.mark.parametrize(("signal", "classes", "inner_folds"), [(0, 2, 6), (2, 2, 6), (9, 2, 6), (2, 3, 6), (2, 2, 2)])
def test_the_bound_finds_the_full_searchs_winner(metric, signal, classes, inner_folds):
    method = method_of(metric)
    for seed in range(3):
        cohort, design = simulated_cohort(48, 8, signal, seed, classes), Design(inner_folds=inner_folds)
        for split in whole_split(design, cohort), next(bootstrap_splits(design, cohort, 0)):
            full = search_method(method, remembering_folds(method, cohort, split))
            assert tune(method, cohort, split).picks == select(method, full)


def test_a_fold_of_one_class_has_no_auc_to_lose():
    cohort, method = simulated_cohort(60, 8, 2), method_of("auc")
    folds = np.arange(60) % 5
    folds[(folds == 3) & (cohort.labels == 1)] = 4
    split = Split("0", folds)
    full = search_method(method, remembering_folds(method, cohort, split))
    assert tune(method, cohort, split).picks == select(method, full)


def test_a_strong_signal_spares_a_third_of_the_fits():
    cohort, method = simulated_cohort(100, 8, 3), method_of("accuracy")
    folds = remembering_folds(method, cohort, whole_split(Design(), cohort))
    assert search_for_best(method.searches[0], "accuracy", folds)[1] < 2 / 3 * 10 * method.searches[0].size
