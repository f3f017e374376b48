"""The HTML report, and the views in notebooks."""
