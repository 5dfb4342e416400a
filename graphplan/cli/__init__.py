"""The commands. They parse, call the client and print."""
