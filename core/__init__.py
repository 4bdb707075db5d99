"""What every part shares: tables, errors, settings and progress."""
