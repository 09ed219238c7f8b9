"""From a request to a checked trajectory. Nothing here has state, or knows the time."""
