"""The Python module, and the patch, that make TensileLite build our Subtile schedules."""
