"""The `lesionflow` command, one module for each verb."""
