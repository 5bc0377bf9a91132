"""TFRecord: its frames, its batches and the words for its damage."""
