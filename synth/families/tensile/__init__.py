"""What TensileLite's two families share: its parameters, and a kernel as the user's file gave it."""
