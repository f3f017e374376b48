"""A whole study as one description, from a TOML file or from the command line."""
