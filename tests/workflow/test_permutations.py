import pytest


def test_permutations_are_cached_and_extended(project, tmp_path):
    project.set(evaluation={"permutations": 4, "permutation_splits": 2}).run()
    before, fits = project.read("permutations"), project.record()["fits_made"]
    project.set(evaluation={"permutations": 9}).run()
    assert project.record()["fits_by_stage"] == {"run_permutations": 5 * 2 * (8 * 3 + 1)}
    assert project.record()["fits_made"] < fits
    assert project.read("permutations").head(4).equals(before)
    assert project.result_bytes() == project.fresh_bytes(tmp_path / "fresh")

    (test,) = project.read("permutation_test").itertuples()
    assert test.p == (1 + (project.read("permutations")["auc"] >= test.auc).sum()) / 10
    assert test.auc == pytest.approx(
        project.read("split_metrics").query("protocol == 'nested' and split < 2")["auc"].mean()
    )
