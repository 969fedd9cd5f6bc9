"""From files and frames to checked columns and counts. No statistics."""
