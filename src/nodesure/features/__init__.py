"""Table columns and graph structure as node inputs."""
