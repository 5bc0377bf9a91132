"""How far each feature has moved between two sets of statistics, and whether chance explains it."""
