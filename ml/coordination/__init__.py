"""Accounts that act together more often than chance explains.

`acts` lists what accounts did, and `groups` finds the groups in that. It takes candidates from `seeds`, completes them
in `growth`, and tests them in `chance` and `timing`. `bursts` finds those that acted together only once.
"""
