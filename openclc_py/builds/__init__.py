"""Each kind of build, from input files to bytes. Nothing here writes where the user looks."""
