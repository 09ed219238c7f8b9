"""Inverse kinematics for ROS 2: a target point in, the closest joint command out."""
