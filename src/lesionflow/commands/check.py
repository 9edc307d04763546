"""`lesionflow check`: what a run would use and cost. It fits nothing."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.cache.cohorts import read_cohort
from lesionflow.cache.layout import new_run
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Pacing
from lesionflow.cohort import TEST_SET, Cohort
from lesionflow.commands.options import refuse_overwriting
from lesionflow.config.loading import load_config
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, counted, listing
from lesionflow.files import replacing
from lesionflow.pipeline.capacity import needs
from lesionflow.pipeline.messages import measuring_line, quick_hint, reuse_line
from lesionflow.pipeline.plan import Plan, plan_images, plan_study
from lesionflow.reading.sources import input_files
from lesionflow.spectra.axis import band_names
from lesionflow.stages.read_data import read_data
from lesionflow.statistics.single_predictors import strongest_predictors

if TYPE_CHECKING:
    from lesionflow.stages.read_images import ImagesRead


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the study's YAML file")
    parser.add_argument("--cores", type=int, default=os.cpu_count() or 1, help="for the time estimate; default: all")
    parser.add_argument("--all", action="store_true", help="list every feature and all that is left out")
    parser.add_argument("--export", type=Path, metavar="FILE", help="write the cohort as it was read, as CSV")
    parser.add_argument("--masks", type=Path, metavar="FILE", help="write the page of measured masks, as HTML")


def run(arguments: argparse.Namespace) -> None:
    cores = max(arguments.cores, 1)
    config = load_config([arguments.config])
    resolved, images, measuring = plan_images(config, Pacing(cores), new_run())
    if measuring.jobs:
        return _before_measuring(plan_study(config, Pacing(cores), new_run()), arguments)
    if arguments.masks:  # before reading, which may refuse the study for what the page would show
        _write_masks(images, arguments)
    found = read_data(resolved, images.get(""))
    cohort = read_cohort(Pack(found.path))
    if arguments.export:  # before planning, which may refuse the study for what the export would show
        others = [file for entry in config.external for file in input_files(entry)]
        refuse_overwriting(arguments.export, [arguments.config, *found.inputs, *others])
        _export(cohort, arguments.export)
    plan = plan_study(config, Pacing(cores), new_run())
    print(f"Study {plan.config.study} can run.")
    _print_facts(_cohort_facts(cohort) | _other_facts(plan) | _image_facts(plan) | _work_facts(plan, cores))
    print("Strongest single predictors, by their own AUC. Make sure that each is known before the diagnosis:")
    bands = dict(zip(cohort.feature_names, band_names(cohort.wavenumbers or []), strict=False))
    for line in strongest_predictors(cohort):
        name = bands.get(line["feature"], line["feature"])
        print(f"  {line['auc']:.3f}  {name} ({line['direction']} in {line['class']!r})")
    if plan.notes:
        print("Notes:", *plan.notes, sep="\n  ")
    if arguments.all:
        print("Features:", *cohort.feature_names, sep="\n  ")
        print(
            "Left out:",
            *[f"{kind} {name!r}: {why} {file}" for kind, name, why, file in cohort.left_out] or ["nothing"],
            sep="\n  ",
        )


def _before_measuring(plan: Plan, arguments: argparse.Namespace) -> None:
    measure = f"`lesionflow run {arguments.config} --until extract_features`"
    if arguments.export or arguments.masks:
        raise InputError(f"The images have to be measured first. {measure} does that and no more.")
    facts = _cohort_facts(plan.data.cohort) | _image_facts(plan)
    del facts["Features"]
    facts["Work"] = measuring_line(plan, list(plan.jobs.values()))
    facts["Time"] = f"for the images, {needs(plan.jobs.values(), max(arguments.cores, 1))}; more if lesions are large"
    print(f"Study {plan.config.study} can start. Its table and its images' headers were checked.")
    _print_facts(facts)
    if notes := [*plan.data.cohort.notes, *plan.notes]:
        print("Notes:", *notes, sep="\n  ")
    print(f"To check the masks and features before any fit: {measure}, then this again with --masks masks.html.")


def _print_facts(facts: dict[str, str]) -> None:
    for title, text in facts.items():
        print(f"  {title + ':':<10}{text}")


def _write_masks(images: "dict[str, ImagesRead]", arguments: argparse.Namespace) -> None:
    from lesionflow.images.contact_sheet import SHEET
    from lesionflow.stages.show_images import show_images

    if not images:
        raise InputError("--masks needs a study with `data.images`.")
    refuse_overwriting(arguments.masks, [arguments.config, *images[""].listed.inputs])
    with replacing(arguments.masks) as file:
        file.write(show_images(images).file(SHEET))
    print(f"Wrote the masks over their images to {arguments.masks}.")


def _image_facts(plan: Plan) -> dict[str, str]:
    lines = []
    for images in plan.images[""].sets if plan.images else ():
        settings = images.entry.model_dump(exclude_defaults=True, exclude={"image", "mask"})
        lines.append(f"{len(images.headers):,} in {images.entry.image!r}, measured with {as_yaml(settings)}")
        if spacings := [header.spacing for header in images.headers if header.spacing]:
            (finest, _, thinnest), (coarsest, _, thickest) = np.min(spacings, axis=0), np.max(spacings, axis=0)
            lines.append(f"pixels of {finest:.2g} to {coarsest:.2g} mm, slices of {thinnest:.2g} to {thickest:.2g} mm")
    return {"Images": ("\n" + " " * 12).join(lines)} if lines else {}


def _export(cohort: Cohort, path: Path) -> None:
    import pandas as pd  # slow to import

    from lesionflow.csv_writer import csv_bytes

    labels = [cohort.classes[label] for label in cohort.labels]
    who = pd.DataFrame({"id": cohort.ids, "label": labels, "group": cohort.patients or cohort.ids})
    with replacing(path) as file:
        file.write(csv_bytes(pd.concat([who, pd.DataFrame(cohort.features, columns=cohort.feature_names)], axis=1)))
    print(f"Wrote the cohort as it was read to {path}.")


def _cohort_facts(cohort: Cohort) -> dict[str, str]:
    classes = [f"{name!r} {count}" for name, count in cohort.class_sizes().items()]
    axis = cohort.wavenumbers
    kinds = f"wavenumbers from {axis[0]:g} to {axis[-1]:g}" if axis else listing(cohort.feature_names, 4)
    return {
        "Cases": f"{len(cohort.ids):,}",
        "Patients": f"{len(set(cohort.patients)):,}" if cohort.patients else "each case is another patient",
        "Classes": ", ".join(classes) + (" (positive)" if len(classes) == 2 else ""),
        "Features": f"{len(cohort.feature_names):,}: {kinds}",
    } | ({"Clinical": listing(cohort.clinical)} if cohort.clinical else {})


def _other_facts(plan: Plan) -> dict[str, str]:
    sizes = {name: counted(len(cohort.ids), "case") for name, cohort in plan.others.items()}
    external = ", ".join(f"{name} ({size})" for name, size in sizes.items() if name != TEST_SET)
    test_set = {"Test set": f"{sizes[TEST_SET]}, besides those above"} if TEST_SET in sizes else {}
    return test_set | ({"External": external} if external else {})


def _work_facts(plan: Plan, cores: int) -> dict[str, str]:
    return {
        "Methods": ", ".join(method.name for method in plan.config.methods),
        "Splits": f"{plan.splits:,} ({plan.config.design().scheme})",
        "Fits": f"{plan.search_fits:,} in the searches. {reuse_line(plan, list(plan.jobs.values())).splitlines()[-1]}",
        "Time": ". ".join([needs(plan.jobs.values(), cores), *quick_hint(plan)]) if plan.jobs else "roughly 2 s",
    }
