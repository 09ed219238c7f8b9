"""The `ik2link` command: questions about an arm, answered without a robot and without ROS."""
