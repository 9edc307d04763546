# snakemake --configfile study.yaml --workflow-profile workflow/profiles/slurm
# lesionflow run study.yaml --workflow-profile slurm
#
# Memory and time come from the rules. Options on the command line override these. See docs/cluster.md.

executor: slurm
jobs: 100             # in the queue at once
config: ["execution={cluster_jobs: 100}"]  # cut the work into jobs of minutes, for that many at once
local-cores: 2        # for the cheap rules, on the submitting host
retries: 2            # each time with twice the memory and three times the time
latency-wait: 60      # for a pack to show on a shared file system
slurm-init-seconds-before-status-checks: 10

# default-resources:
#   slurm_partition: short
#   slurm_account: my_group

# As in profiles/default, which this profile replaces.
logger: lesionflow
quiet: host
nolock: true
ignore-incomplete: true
rerun-triggers: [mtime]
scheduler: greedy
scheduler-subsample: 200
