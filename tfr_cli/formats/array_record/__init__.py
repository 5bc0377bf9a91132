"""ArrayRecord: payloads in a Riegeli file that ends with an index of them."""
