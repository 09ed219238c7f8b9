"""The simulated driver, and the nodes that serve RViz."""
