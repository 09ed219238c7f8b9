import shutil

import pytest


@pytest.fixture
def launch(graph, colcon_install, tmp_path):
    """Runs one of the package's launch files, or one of the test's own by its path."""
    if not shutil.which("ros2"):
        pytest.skip("ros2cli is not installed")

    def launch(file, *arguments):
        which = ["ik2link_ros", file] if isinstance(file, str) else [file]
        command = "ros2", "launch", *which, f"namespace:={graph.namespace}", *arguments
        return graph.run("bash", "-c", '. "$0/setup.bash" && exec "$@"', colcon_install, *command, cwd=tmp_path)

    return launch
