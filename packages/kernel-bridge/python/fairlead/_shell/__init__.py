"""A process that holds a namespace and runs cells."""
