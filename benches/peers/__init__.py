"""The engine against the solvers that a user could pick instead."""
