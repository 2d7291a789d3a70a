"""Looking after a store: status, log, check, resolve and purge."""
