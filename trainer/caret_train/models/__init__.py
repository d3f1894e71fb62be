"""The models, in PyTorch."""
