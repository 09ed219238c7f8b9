"""What is in the room, and the check that the arm stays clear of it."""
