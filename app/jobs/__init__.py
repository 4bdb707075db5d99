"""What jobs are declared to do, what they have done, and the alerts that they send."""
