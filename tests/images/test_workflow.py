"""Studies of images, through the real commands."""

import re
import signal

import numpy as np

from tests.images.samples import image_project, nodule, save
from tests.pipeline.runner import packs
from tests.project import BIN
from tests.workflow.gate import held_run

HOST = """
from lesionflow import SNAKEFILE

rule mine:
    input: "results/s/features.csv"
    output: "copy.csv"
    shell: "cp {input} {output}"

module study:
    snakefile: SNAKEFILE
    config: {"study_file": "study.yaml", "study": "s", "upstream": True}

use rule * from study as lf_*
"""


def test_check_a_crash_a_stage_and_a_refusal(tmp_path):
    project = image_project(tmp_path / "study").set(execution={"pack_seconds": 0.7})
    assert "Measuring 12 images in 2 jobs" in project.call([BIN / "lesionflow", "check", "study.yaml"])
    with held_run(project, project.command(), tmp_path, "extract_features", packs=1) as run:
        run.send(signal.SIGKILL)
        run.end()
    printed = project.run("--until", "make_splits")
    assert "Measuring 6 images in 1 job, and reusing 6." in printed and "Jobs: load_features, make_splits." in printed
    assert packs(project, "make_splits") and not project.results.exists()

    for number in range(3):
        save(project.folder / f"roi/{number}.nii.gz", np.zeros((6, 16, 16), np.uint8))
    assert "lesionflow: Cannot measure the images of 3 of 12 cases" in project.run(succeeds=False)
    project.call([BIN / "lesionflow", "check", "study.yaml", "--masks", "masks.html"], succeeds=False)
    assert (project.folder / "masks.html").read_text().count("<img") == 9


def test_a_host_sees_an_edited_mask(tmp_path):
    project = image_project(tmp_path)
    (tmp_path / "Snakefile").write_text(HOST)
    project.call([BIN / "snakemake", "--cores", "1"])
    before = (tmp_path / "copy.csv").read_text()
    save(tmp_path / "roi/3.nii.gz", nodule(3, 3.5, shape=(6, 16, 16))[1])
    assert re.search("Measuring 1 image in", project.call([BIN / "snakemake", "--cores", "1"]))
    assert before != (tmp_path / "copy.csv").read_text() == (project.results / "features.csv").read_text()
