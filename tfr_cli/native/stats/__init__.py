"""The sketches that statistics are gathered in."""
