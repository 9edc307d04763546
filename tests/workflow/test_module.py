"""As a module of someone's own workflow, starting from the example in the manual."""

import re
from pathlib import Path

import pytest

from tests.project import BIN, CHECKOUT

EXAMPLE = re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/module.md").read_text(), re.S)[1]
OTHER = """
module other:
    snakefile: SNAKEFILE
    config: {"study_file": "study.yaml", "study": "other"}

use rule * from other as other_*

rule both:
    input: study.published, other.published
    output: touch("results/mine/done.csv")

rule in_conda:
    output: "in_conda.txt"
    conda: "theirs"
    shell: "touch {output}"
"""


@pytest.fixture
def snakemake(project):
    Path("Snakefile").write_text(EXAMPLE)
    project.table.to_csv("measurements.csv", index=False)
    return lambda *options, **keywords: project.call([BIN / "snakemake", *options, "--cores", "2"], **keywords)


def rules_run(printed):
    return set(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):$", printed, re.M))


def test_rules_before_and_after_it(project, snakemake):
    assert {"table", "lf_search_grid", "auc"} <= rules_run(snakemake())
    first = Path("paper/auc.txt").read_text()
    assert first in Path("results/mine/metrics.csv").read_text()
    assert rules_run(snakemake()) == set()

    project.table.loc[:9, "lesion"] = "excluded"
    project.table.to_csv("measurements.csv", index=False)
    snakemake()
    assert Path("paper/auc.txt").read_text() != first
    assert len(Path("results/mine/cohort.csv").read_text().splitlines()) == 51

    Path("features.csv").unlink()
    assert rules_run(snakemake("lf_all")) == {"table", "lf_await_tables"}


def test_a_stage_is_a_target_before_the_table_exists(snakemake):
    assert "lf_select_top_k" not in rules_run(snakemake("lf_until_search_grid"))
    assert any(Path().glob("results/.cache/search_grid/*/*.zip"))


def test_two_studies_and_the_hosts_own_rules(project, snakemake):
    Path("Snakefile").write_text(EXAMPLE + OTHER)
    snakemake("both")
    assert (
        Path("results/other/metrics.csv").read_bytes() == project.fresh_bytes(project.folder / "fresh")["metrics.csv"]
    )
    assert "logistic" in Path("results/mine/metrics.csv").read_text()
    assert re.search(r"rule in_conda:", snakemake("-n", "in_conda"))
    assert "in_conda" in snakemake("--list-rules")


@pytest.mark.parametrize("upstream", [True, False])
def test_a_changed_config_reaches_the_hosts_rules_and_a_wrong_one_stops_them(project, snakemake, upstream):
    example = (
        EXAMPLE
        if upstream
        else EXAMPLE.replace('features.csv", "id', 'data.csv", "id').replace('m": True', 'm": False')
    )

    def write(old="", new=""):
        Path("Snakefile").write_text(example.replace(old, new))

    write()
    snakemake()
    write('["logistic"]', '[{"preset": "logistic", "name": "ridge"}]')
    assert "lf_search_grid" not in rules_run(snakemake("--rerun-triggers", "mtime"))
    assert Path("paper/auc.txt").read_text().startswith("ridge,")
    write('"positive": "malignant"', '"positive": False')
    assert "put them in quotes" in snakemake(succeeds=False)
    write('"label": "diagnosis"', '"label": "diagnose"')
    assert "no column 'diagnose'" in snakemake(succeeds=False)
