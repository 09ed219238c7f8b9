"""`make soak`: real processes over real DDS, under load and faults, with a watcher of its own."""
