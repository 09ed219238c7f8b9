"""Every parameter, stated once, and the files that they come from."""
