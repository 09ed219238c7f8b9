"""The generated URDF and what RViz draws, as plain data."""
