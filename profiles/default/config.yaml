cores: all
nolock: true          # the workflow takes its own lock on the study, which a crash cannot leave behind
scheduler: greedy     # packs are alike, and the default starts a solver process for every choice
drop-metadata: true   # the planner decides what is stale
