"""Permutation packs: the statistic of some shuffles, and nothing else."""

from lesionflow.cohort import Cohort
from lesionflow.jobs.job import Output
from lesionflow.native.processor import processor
from lesionflow.recipe import Method
from lesionflow.splitting.design import Design
from lesionflow.statistics.permutation import nested_auc


def run_shuffles(output: Output, method: Method, cohort: Cohort, design: Design, shuffles: list[str]) -> None:
    output.header |= {"statistics": {}, "capped": {}, "processor": processor()}
    for shuffle in shuffles:
        statistic = nested_auc(method, cohort, design, int(shuffle))
        output.header["statistics"][shuffle] = statistic.auc, statistic.splits
        output.header["capped"][shuffle] = statistic.capped
        output.fits += statistic.fits
        output.step()
