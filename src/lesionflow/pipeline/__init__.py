"""The main process: it works out which jobs a study still needs, and watches them run. See docs/reruns.md."""
