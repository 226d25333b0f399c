"""Translating into an output that is there already, and keeping what a person did to it. Start at job.py."""
