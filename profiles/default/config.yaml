cores: all
scheduler: greedy     # packs are alike, and the default starts a solver process for every choice
quiet: host           # no banner
