"""Scripts for working on the package. They are not installed."""
