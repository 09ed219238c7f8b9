"""Feedback, the room, motion and the life of a target. It knows nothing of ROS, and is handed the time."""
