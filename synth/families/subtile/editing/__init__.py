"""What `repair` needs to know of a paths schedule."""
