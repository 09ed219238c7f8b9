"""Where chains of joints come from: URDF, DH parameters and the catalogue."""
