class TrainingError(Exception):
    """Bad input or a failure, with a message for people."""
