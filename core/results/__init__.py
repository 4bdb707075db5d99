"""What `Workspace` returns, and the CLI prints with `--json`."""
