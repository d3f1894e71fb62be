"""Episodes, played by Ray actors between Caret's inference server and its gym."""
