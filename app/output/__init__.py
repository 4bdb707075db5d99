"""Results as files and plots. Nothing here knows of a workspace."""
