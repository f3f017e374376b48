"""The fold loop and its result."""
