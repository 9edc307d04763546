"""Every rule runs in the one environment that environment.yml builds, since library versions are part of each key."""

for stage_rule in workflow.rules:
    stage_rule.conda_env = "lesionflow"
