"""The views of a drift report."""
