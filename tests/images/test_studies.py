"""Studies of images, run in this process."""

import argparse
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from lesionflow import images, load_model
from lesionflow.commands import predict
from lesionflow.config.data import DataConfig
from lesionflow.config.images import ImagesConfig
from lesionflow.errors import InputError
from lesionflow.images import failures
from lesionflow.images.cases import Measurement
from lesionflow.proposing import propose
from lesionflow.report.text.images import describe_images
from tests.images import samples
from tests.images.samples import case_table, image_project, nodule, save
from tests.pipeline import runner
from tests.project import Project


def run(project):
    """Returns how many images were measured."""
    plan = runner.run_here(project)
    if plan.extracting:
        runner.run_here(project)
    return sum(len(job.spec["tasks"]) for job in plan.jobs.values() if job.stage == "extract_features")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = image_project(tmp_path_factory.mktemp("images"))
    assert run(project) == 12
    return project


@pytest.fixture
def study(finished, tmp_path, monkeypatch):
    """A copy, so that every test also shows that a study can be moved."""
    shutil.copytree(finished.folder, tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    return Project(tmp_path / "study", finished.table.copy(), **finished.config)


def with_images(project, **keys):
    return project.set(data={"images": project.config["data"]["images"] | keys})


def test_only_what_changed_is_measured(study):
    assert not study.plan().jobs
    assert run(study.set(methods=["logistic"])) == 0
    study.table = pd.concat([study.table, case_table(study.folder, 1, first=12)])
    study.save_table()
    assert run(study) == 1
    before = study.read("features")
    save("roi/3.nii.gz", nodule(3, 3.5, shape=(6, 16, 16))[1])
    assert run(study) == 1
    assert list(before["id"][(study.read("features") != before).any(axis=1)]) == ["L003"]
    assert with_images(study, bin_width=10).plan().extracting


@pytest.mark.parametrize(
    ("change", "again"), [("z-rad", True), ("images/scans.py", True), ("reading/roles.py", False), ("numba", False)]
)
def test_measurements_follow_their_own_code(study, change, again):
    with runner.edited(change):
        assert study.plan().extracting == again


def test_a_damaged_pack_is_made_again(study):
    (pack,) = runner.packs(study, "extract_features")
    content = pack.read_bytes()
    pack.write_bytes(content[:200] + b"damage" + content[206:])
    assert study.plan().extracting


def test_a_file_that_changes_after_planning_is_not_stored(study):
    save("roi/3.nii.gz", nodule(3, 3.5, shape=(6, 16, 16))[1])
    (job,) = runner.run_here(study, stop_after=0).jobs.values()
    save("roi/3.nii.gz", nodule(3, 4.5, shape=(6, 16, 16))[1])
    with pytest.raises(SystemExit, match="has changed since"):
        runner.run_job(job)
    assert not Path(job.output).exists()


def test_features_csv_gives_the_same_study_as_a_table(study, tmp_path):
    run(study.set(methods=["logistic"]))
    table = pd.read_csv(study.results / "features.csv", dtype=str).rename(columns={"id": "lesion"}).copy()
    other = Project(tmp_path / "table", table.assign(diagnosis=study.table["diagnosis"]), **study.config)
    runner.run_here(other.set(data={"images": None}))
    assert other.result_bytes()["predictions.csv"] == study.result_bytes()["predictions.csv"]


def test_a_test_set_is_measured_with_the_rest_and_kept_from_training(tmp_path):
    project = image_project(tmp_path, count=14)
    project.table["set"] = ["train"] * 12 + ["test"] * 2
    project.save_table()
    project.set(evaluation={"test_set": {"column": "set", "value": "test"}})
    assert "2 in the test set" in project.run("--dry-run")
    assert run(project) == 14
    ids = list(project.table["lesion"])
    assert (list(project.read("cohort")["id"]), list(project.read("test_predictions")["id"])) == (ids[:12], ids[12:])


def test_the_default_methods_gain_the_size_baseline(study):
    del study.config["methods"]
    assert [method.name for method in study.set().plan().config.methods][-1] == "size_only"
    assert with_images(study.set(primary="size_only"), bin_width=10).plan().extracting
    with_images(study.set(primary=None), bin_width=None)
    study.table["age"] = [61, 47, 70, 52, 58, 66, 49, 73, 55, 64, 68, 51]
    study.save_table()
    names = [method.name for method in study.set(data={"clinical": ["age"]}).plan().config.methods]
    assert names == ["combined", "clinical", "imaging", "size_only"]
    assert "size_only" not in [m.name for m in study.set(data={"exclude": ["morph_*"]}).plan().config.methods]


def test_a_failed_case_is_named_and_left_out_and_many_stop_the_run(study):
    save("roi/2.nii.gz", np.zeros((6, 16, 16), np.uint8))
    Path("ct/5.nii.gz").unlink()
    run(study)
    lost = study.read("left_out").query("kind == 'row'")
    assert dict(zip(lost["name"], lost["reason"], strict=True)) == {
        "L002": "the mask is empty",
        "L005": "the image was not found",
    }
    assert len(study.read("cohort")) == len(study.read("features")) == 10
    assert (study.results / "masks.html").read_text().count("Not measured") == 2
    shutil.copy("roi/2.nii.gz", "roi/4.nii.gz")
    with pytest.raises(InputError, match=r"(?s)3 of 12 cases.*the mask is empty.*'L002', 'L004'"):
        run(study)


def test_failures_that_follow_the_class_stop_the_run():
    classes, lost = {str(case): "ab"[case % 2] for case in range(100)}, Measurement(cause="too small")
    failures.refuse_following_class({str(case): lost for case in range(10)}, classes, "the images")
    with pytest.raises(InputError, match="10 of 50 cases of 'a', but of only 0"):
        failures.refuse_following_class({str(case): lost for case in range(0, 20, 2)}, classes, "the images")


def test_mistakes_in_the_config_show_before_anything_is_measured(study):
    with_images(study, bin_width=10)
    study.table["score"] = np.random.default_rng(0).normal(size=12)
    study.save_table()
    with pytest.raises(InputError, match="Say what to do with 1 column: 'score'"):
        study.plan()
    with pytest.raises(InputError, match=r"data\.images: .* has no column 'rio'"):
        with_images(study, mask="rio").plan()


def test_sequences_from_a_joined_table_get_their_names(study):
    second = case_table(study.folder / "second", 12).drop(columns="diagnosis")
    second.loc[:1, ["ct", "roi"]] = ""
    second.to_csv("second/paths.csv", index=False)
    first = study.config["data"]["images"]
    late = first | {"image": "late_ct", "mask": "late_roi", "name": "late", "optional": True}
    assert run(study.set(data={"tables": [{"path": "second/paths.csv", "name": "late"}], "images": [first, late]})) == 0
    features = study.read("features")
    assert features["late_stat_mean"][2:].equals(features["ct_stat_mean"][2:])
    assert features["late_stat_mean"][:2].isna().all() and len(study.read("cohort")) == 12


def test_new_images_are_measured_as_the_studys_were(study):
    case_table(study.folder / "new", 4, first=20).to_csv("new/cases.csv", index=False)
    assert run(study.set(external=[{"path": "new/cases.csv", "name": "new"}], methods=["logistic"])) == 4
    model, expected = load_model(study.results / "models/logistic.json"), study.read("external_predictions")["score"]
    assert model.saved.schema.images[0]["spacing"] == 1.5
    assert list(model.predict("new/cases.csv")["score"]) == pytest.approx(list(expected))
    assert list(model.predict(study.read("external_features"), id="id")["score"]) == pytest.approx(list(expected))
    two = pd.DataFrame({"lesion": ["a", "b"], "ct": ["new/ct/20.nii.gz", "lost.nii"], "roi": "new/roi/20.nii.gz"})
    calls = model.predict(two)
    assert calls["score"][0] == pytest.approx(expected[0]) and calls["predicted"][1] == ""
    assert "the image was not found" in calls.attrs["notes"][0]
    assert model.predict(two[1:])["predicted"].tolist() == [""]
    command = [str(study.results / "models/logistic.json"), "new/ct/21.nii.gz", "--mask", "new/roi/21.nii.gz"]
    predict.configure(parser := argparse.ArgumentParser())
    predict.run(parser.parse_args([*command, "-o", "calls.csv"]))
    assert pd.read_csv("calls.csv")["score"][0] == pytest.approx(expected[1])
    otherwise = {"path": "new/cases.csv", "images": study.config["data"]["images"] | {"spacing": 2}}
    with pytest.raises(InputError, match="'spacing' must be as in the study"):
        study.set(external=[otherwise]).plan()


def test_unstable_features_are_left_out(study):
    run(with_images(study, min_icc=0.75).set(report=True))
    kept = study.read("reproducibility").set_index("feature")["kept"]
    assert kept["stat_max"] and not kept["stat_min"] and images.SIZE not in kept
    page = (study.results / "report.html").read_text()
    assert "shifted and then grown" in page and "below 0.75" in page
    assert "data:image/jpeg" not in page and "nii.gz" not in page


def test_no_dicom_tag_reaches_an_output(study):
    image, mask = nodule()
    study.table.loc[0, ["ct", "roi"]] = samples.save_series("a", image), samples.save_segmentation("a.dcm", mask)
    study.table.loc[1, ["ct", "roi"]] = "a", samples.save_structures("b.dcm", {"x": np.s_[4:8, 8:15, 9:18]}, "1.2")
    study.save_table()
    run(study)
    assert len(study.read("cohort")) == 11
    written = b"".join(path.read_bytes() for path in Path("results").rglob("*") if path.is_file())
    assert not any(value.encode() in written for value in [*samples.PERSON.values(), samples.FRAME])


def test_thick_slices_are_measured_in_2d(study):
    assert study.record()["config"]["data"]["images"][0]["dimensions"] == 3
    for number in range(7):
        save(f"ct/{number}.nii.gz", nodule()[0], spacing=(0.8, 0.8, 5))
    assert study.plan().config.data.images[0].dimensions == 2


def test_the_methods_text_states_the_settings(finished):
    record = finished.record()
    text = " ".join(describe_images(record["config"]["data"]["images"], record["versions"]))
    for part in "1.5 mm cubic voxels", "fixed bin size of 25 HU from -1000 HU", "merging the 13", "Z-Rad 26":
        assert part in text
    for modality, part in ("mri", "fixed bin number of 32"), ("pet", "0.25 SUV from 0 SUV"), ("photo", "CIELAB"):
        entry = ImagesConfig(image="a", mask="b", modality=modality).with_defaults(thick_slices=True)
        assert part in " ".join(describe_images([entry.model_dump(exclude_none=True)], record["versions"]))


def test_init_proposes_the_columns_and_asks_for_a_modality_that_it_cannot_tell(study):
    given = DataConfig(path="data.csv", positive="malignant", independent_rows=True)
    proposal = propose(given)
    assert proposal.data.images == [ImagesConfig(image="ct", mask="roi", modality="ct")] and not proposal.questions
    study.table = study.table.rename(columns={"ct": "scan"})
    study.save_table()
    assert propose(given).data.images[0].modality == "ct"
    for number in range(12):
        save(f"ct/{number}.nii.gz", nodule()[0] + 1000)
    (answer,) = propose(given).questions["images"].answers[0]
    assert yaml.safe_load(answer) == {"images": {"image": "scan", "mask": "roi", "modality": "mri"}}
    assert propose(given, "pet").data.images[0].modality == "pet"
    save("roi/0.nii.gz", np.arange(8, dtype=np.uint8).reshape(2, 2, 2) % 3)
    answers = propose(given, "pet").questions["images"].answers
    assert [yaml.safe_load(line)["images"]["region"] for (line,) in answers] == [1, 2]


def test_without_the_libraries_it_says_what_to_install(study, monkeypatch):
    monkeypatch.setattr(images, "LIBRARIES", ("not_installed",))
    with pytest.raises(InputError, match=r"lesionflow\[images\]"):
        study.plan()


def test_a_study_of_a_table_imports_no_image_library(tmp_path):
    script = (
        "import sys, pathlib; from lesionflow.pipeline.plan import *; from lesionflow.config.loading import *;"
        "import lesionflow.api, lesionflow.commands.init, lesionflow.commands.check;"
        "plan_study(load_config([pathlib.Path('study.yaml')]), Pacing(), '0');"
        f"print(set({images.LIBRARIES}) & set(sys.modules))"
    )
    with chdir(Project(tmp_path).folder):
        assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
