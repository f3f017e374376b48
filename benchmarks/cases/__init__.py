"""Every module here is imported, and is the group of the cases that it marks with `@case`."""
