"""The methods. A new one is a module here, and an entry in `ml.tasks`."""
