"""What is trained on.

Invariant: code comes only from files that Caret itself lists now, so none is ignored or private.
Held by tests/trainer/test_data.py.
"""
