"""Files to hand to others. Accounts are pseudonymised unless real names are asked for."""
