"""Makes an invalid schedule valid with few edits."""
