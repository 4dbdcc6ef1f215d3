"""What starts the flows: the CLI, the daemon, HTTP, agent integrations and the web page."""
