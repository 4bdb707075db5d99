"""Other processes and their leavings: background commands, Ray, the dashboard's server, expiring files."""
