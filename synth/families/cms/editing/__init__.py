"""What `repair` needs to know of a CMS schedule."""
