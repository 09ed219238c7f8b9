"""The search for a way round: where the arm is free, two trees that grow through that, and shortening."""
