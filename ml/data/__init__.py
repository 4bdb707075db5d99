"""The subjects of each task, with all that is known of them except their labels."""
