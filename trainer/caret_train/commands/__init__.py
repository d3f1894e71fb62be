"""One module for each command. Its `train(options, run)` gives a Result."""
