import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import lesionflow
from lesionflow.errors import InputError
from tests.project import BIN, SMALL_SVM, Project, simulated_table

KEPT = Path(__file__).parent / "format_1"
METHODS = [SMALL_SVM | {"harmonise_by": "site"}, "auto", SMALL_SVM | {"name": "few", "ranking": "anova", "k": 2}]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = simulated_table(130).assign(sex=list("FMM") * 43 + ["F"], site=list("AABB") * 32 + ["A", "B"])
    table.iloc[::9, 1] = np.nan
    project = Project(tmp_path_factory.mktemp("models"), table[:70], methods=METHODS, evaluation={"repeats": 2})
    project.new = table[70:].reset_index(drop=True)
    project.new.to_csv(project.folder / "other.csv", index=False)
    project.set(external=["other.csv"], evaluation={"operating_point": "youden"}).run()
    return project


def model_of(study, name):
    return lesionflow.load_model(study.results / "models" / f"{name}.json")


@pytest.mark.parametrize("name", ["pca_svm", "auto"])
def test_a_new_process_gives_the_scores_from_before_saving_with_columns_shuffled(study, name):
    shuffled = study.new.drop(columns="diagnosis").assign(remark="see notes").sample(frac=1, axis=1, random_state=0)
    shuffled.rename(columns=str.upper).to_csv(study.folder / "new.csv", index=False, sep=";", decimal=",")
    study.call([BIN / "lesionflow", "predict", f"results/s/models/{name}.json", "new.csv", "-o", "out.csv"])
    written, before = pd.read_csv(study.folder / "out.csv"), study.read("external_predictions").query("method == @name")
    assert list(written.columns[:4]) == ["id", "predicted", "score", "probability"]
    assert written.iloc[:, :4].equals(before[written.columns[:4]].reset_index(drop=True))


@pytest.mark.parametrize("name", ["pca_svm", "auto", "few"])
def test_the_saved_model_is_the_one_that_the_study_fitted(study, name):
    predicted, positive = model_of(study, name).predict(study.table), study.table["diagnosis"] == "malignant"
    apparent = study.read("apparent").query("method == @name and protocol == 'final'").set_index("metric")["mean"]
    assert apparent["auc"] == pytest.approx(roc_auc_score(positive, predicted["score"]))
    assert apparent["accuracy"] == pytest.approx(np.mean(predicted["predicted"] == study.table["diagnosis"]))


def test_only_the_kept_features_are_needed_and_a_missing_one_is_named(study):
    model = model_of(study, "few")
    first, second = model.saved.schema.feature_names
    assert model.predict(study.new[[first, second]][:1])["id"].tolist() == ["row1"]
    with pytest.raises(InputError, match=repr(second)):
        model.predict(study.new[[first]])


def test_an_array_is_taken_in_the_models_order(study):
    model = model_of(study, "few")
    table = study.new[model.saved.schema.feature_names]
    assert model.predict(table.to_numpy()).equals(model.predict(table))
    with pytest.raises(InputError, match="2 features in this order"):
        model.predict(study.new.iloc[:, :8].to_numpy())


@pytest.mark.parametrize("cells", [["2,253", "1,987"], ["2,253", "1.5"]])
def test_a_comma_that_may_be_a_decimal_mark_is_never_read_as_thousands(study, tmp_path, cells):
    model = model_of(study, "auto")
    cases = study.new[:2].assign(f0=cells)
    cases.to_csv(tmp_path / "new.csv", index=False)
    for data in cases, tmp_path / "new.csv":
        with pytest.raises(InputError, match="'2,253'"):
            model.predict(data)
    assert model.predict(cases[:1], decimal=",").equals(model.predict(study.new[:1].assign(f0=2.253)))


def test_an_empty_feature_is_named_and_an_empty_case_gets_no_call(study):
    model = model_of(study, "few")
    first, second = model.saved.schema.feature_names
    with pytest.raises(InputError, match=f"no value at all in '{first}'"):
        model.predict(study.new.assign(**{first: np.nan}))
    assert (
        f"No case has a value in '{first}'" in model.predict(study.new[1:2].assign(**{first: np.nan})).attrs["notes"][0]
    )
    cases = study.new[1:4].copy()
    cases.loc[2, [first, second]] = np.nan
    predicted = model.predict(cases)
    assert (predicted["predicted"] == "").tolist() == predicted["score"].isna().tolist() == [False, True, False]


def test_a_study_of_joined_tables_scores_joined_tables(project):
    def save(prefix, seed):
        first, second, third = (
            simulated_table(seed=seed + n).assign(lesion=lambda t: prefix + t.lesion) for n in range(3)
        )
        first.to_csv(f"{prefix}_T1.csv", index=False)
        for name, table in ("T2", second), ("ADC", third):
            table.drop(columns="diagnosis").rename(columns={"lesion": "MRN"})[::-1].to_csv(
                f"{prefix}_{name}.csv", index=False
            )

    save("old", 0)
    save("new", 3)
    tables = [{"path": f"old_{name}.csv", "name": name, "key": "MRN"} for name in ("T2", "ADC")]
    external = [{"path": "new_T1.csv", "tables": ["new_T2.csv", "new_ADC.csv"]}]
    project.set(data={"path": "old_T1.csv", "tables": tables}, external=external, methods=["logistic"]).run()
    Path("a.csv").write_bytes(Path("new_ADC.csv").read_bytes())
    predict = [
        BIN / "lesionflow",
        "predict",
        "results/s/models/logistic.json",
        "new_T1.csv",
        "-o",
        "out.csv",
        "--tables",
    ]
    project.call([*predict, "ADC=a.csv", "new_T2.csv"])
    assert pd.read_csv("out.csv")["score"].equals(project.read("external_predictions")["score"])
    assert "joined further tables (T2, ADC)" in project.call([*predict, "a.csv", "new_T2.csv"], succeeds=False)


def test_cases_unlike_the_training_ones_are_flagged(study):
    cases = study.new.copy()
    cases.loc[0, "f3"] *= 1e4
    cases.iloc[1, :7] = np.nan
    cases.loc[2, "site"] = "elsewhere"
    predicted = model_of(study, "pca_svm").predict(cases)
    assert np.flatnonzero(predicted["outside_training_range"]).tolist() == [0, 1]
    assert predicted["farthest_feature"][0] == "f3"
    assert any("elsewhere" in note for note in predicted.attrs["notes"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"benign"', '"malign"'), "checksum"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 4'), "newer lesionflow"),
        (lambda text: text.replace('"<f8"', '"|O"'), "damaged"),
        (lambda text: "[1, 2]", "not a lesionflow model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(study, tmp_path, damage, message):
    (tmp_path / "m.json").write_text(damage((study.results / "models/few.json").read_text()))
    with pytest.raises(InputError, match=message):
        lesionflow.load_model(tmp_path / "m.json")


def test_a_file_that_was_only_reformatted_still_opens(study, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(json.loads((study.results / "models/few.json").read_text())))
    assert (
        lesionflow.load_model(tmp_path / "m.json").predict(study.new).equals(model_of(study, "few").predict(study.new))
    )


def test_external_figures_follow_from_the_predictions(study):
    cases, aucs = (
        study.read("external_predictions"),
        study.read("external_metrics").query("metric == 'auc'").set_index("method"),
    )
    for name, lines in cases.groupby("method"):
        assert aucs.loc[name, "ci_low"] < roc_auc_score(lines["label"], lines["score"]) < aucs.loc[name, "ci_high"]
        assert aucs.loc[name, "value"] == pytest.approx(roc_auc_score(lines["label"], lines["score"]))
    comparisons = study.read("external_comparisons")
    np.testing.assert_allclose(
        comparisons["difference"],
        aucs["value"][comparisons["method"]].to_numpy() - aucs["value"][comparisons["versus"]].to_numpy(),
    )
    assert (comparisons["p_holm"] >= comparisons["p"]).all()


def test_an_external_cohort_shares_no_row_and_no_patient(project):
    other = simulated_table(seed=1)
    other.to_csv("other.csv", index=False)
    with pytest.raises(InputError, match=r"'other'.*'L000'.*separate_patient_ids"):
        project.set(external=["other.csv"]).plan()
    assert project.set(external=[{"path": "other.csv", "separate_patient_ids": True}]).plan().jobs
    pd.concat([other, project.table[7:8].assign(lesion="new")]).to_csv("other.csv", index=False, float_format="%.2f")
    with pytest.raises(InputError, match="new = L007"):
        project.plan()


def test_strangers_may_share_a_few_clinical_features(project):
    random = np.random.default_rng(0)
    clinical = simulated_table(120, 0).assign(age=random.integers(40, 70, 120), sex=random.choice(["F", "M"], 120))
    clinical[:60].to_csv("data.csv", index=False)
    clinical[60:].to_csv("other.csv", index=False)
    assert any("not checked for copies" in note for note in project.set(external=["other.csv"]).plan().notes)


def test_a_model_from_a_folder_of_spectra_takes_one_file_or_a_table(project):
    table, axis = simulated_table(20, 30), np.arange(400, 430)
    Path("spectra").mkdir()
    for _, case in table.iterrows():
        np.savetxt(
            f"spectra/{case['diagnosis']}_{case['lesion']}.txt", np.column_stack([axis, case[:30]]).astype(float)
        )
    data = {"path": "spectra", "label": None, "id": None, "label_pattern": "^([a-z]+)_"}
    project.set(data=data, methods=["paraconsistent"], evaluation={"repeats": 1}).run()
    model = lesionflow.load_model(project.results / "models/paraconsistent.json")
    rows = table.iloc[:3, :30].set_axis(axis, axis=1)
    rows.to_csv("rows.csv", index=False)
    rows.T.add_prefix("case").to_csv("columns.csv", index_label="wavenumber")
    expected = model.predict(rows)["score"].tolist()
    assert model.predict("rows.csv")["score"].tolist() == model.predict("columns.csv")["score"].tolist() == expected
    assert model.predict(f"spectra/{table['diagnosis'][0]}_L000.txt")["score"].tolist() == expected[:1]


def test_unused_columns_of_a_dataframe_may_hold_anything(study):
    messy = pd.concat([study.new, pd.DataFrame([["a", 1], [2.5, None]] * 30, columns=["note", "note"])], axis=1)
    assert model_of(study, "auto").predict(messy).equals(model_of(study, "auto").predict(study.new))


@pytest.mark.parametrize("name", ["blend", "harmonised", "spectra"])
def test_files_of_format_1_still_give_their_scores(name):
    """These files are never to be written again."""
    predicted = lesionflow.load_model(KEPT / f"{name}.json").predict(KEPT / f"{name}_cases.csv")
    expected = pd.read_csv(KEPT / f"{name}_expected.csv")
    assert predicted["predicted"].tolist() == expected["predicted"].tolist()
    np.testing.assert_allclose(predicted[["score", "probability"]], expected[["score", "probability"]], atol=1e-5)
