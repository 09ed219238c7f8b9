"""What the families of six turning joints share: their words, their algebra, and Newton's method."""
