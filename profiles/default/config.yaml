cores: all

logger: lesionflow          # a progress bar in place of the lines for each job
quiet: host                 # no banner
nolock: true                # a study takes a lock of its own, which a crash releases
ignore-incomplete: true     # a pack appears whole or not at all
rerun-triggers: [mtime]     # the cache's keys decide what is stale
scheduler: greedy           # packs are alike, and the default starts a solver process for every choice
scheduler-subsample: 200    # weighing every ready job whenever one ends is quadratic
