"""The steps of `plan.py`, which run once for a job, before its first record is written."""
