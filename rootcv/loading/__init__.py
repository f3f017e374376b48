"""From samples to a `Dataset`."""
