"""What the commands print for a person. Unlike their JSON, it may change from version to version."""
