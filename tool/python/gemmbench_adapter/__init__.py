"""Calls a user's Python function for gemmbench, inside whose worker it runs.

It finds the function and hands it arrays. All checking and timing is done in C.
"""
