"""From a model and samples to friend trees."""
