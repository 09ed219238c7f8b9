"""Arms with three parallel joints on a turning base: desk arms of four or five joints, and six-axis ones."""
