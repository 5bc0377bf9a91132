"""Loops over Examples and SequenceExamples in their wire format."""
