"""TensorFlow Datasets: a folder's metadata, and its records as their builder received them."""
