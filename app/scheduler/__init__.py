"""Run the jobs, now or on their schedules, through the workspace's commands."""
