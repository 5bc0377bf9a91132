"""Python values, copied into bytes that the core can type and make columns of."""
