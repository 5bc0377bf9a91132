"""Contracts: their file, their rules, and inferring one from data."""
