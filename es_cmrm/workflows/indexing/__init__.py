"""The steps of `index`."""
