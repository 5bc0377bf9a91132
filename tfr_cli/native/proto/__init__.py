"""Protobuf messages of any type: events, tensors, ranking lists and those of a descriptor."""
