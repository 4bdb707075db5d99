"""What keeps accounts from being named in an export."""
