"""The commands, one to a file. They import their work late, so that start-up is instant."""
