"""The `arenite` command. Each subcommand is a module with a `run(args)`."""
