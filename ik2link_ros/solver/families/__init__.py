"""One file for each family of arms."""
