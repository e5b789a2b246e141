"""A module for each family of formats. Each returns a `Listing` or raises `FormatError`."""
