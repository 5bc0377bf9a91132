"""A reader of pickles that builds only plain data, and never imports or calls what they name."""
