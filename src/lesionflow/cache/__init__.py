"""The cache under results/: packs, the jobs that make them, and swapping results in. See docs/reruns.md."""
