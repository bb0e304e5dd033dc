"""Results for people: text, listings, timelines and pictures."""
