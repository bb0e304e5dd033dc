"""What is read from, and written into, the CMS files of a TensileLite checkout."""
