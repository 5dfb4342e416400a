#!/bin/sh
# Runs a command with the account from Neo4j's own secret, a file that reads USER/PASSWORD.
set -eu
if [ -n "${NEO4J_AUTH_FILE:-}" ]; then
    account=$(cat "$NEO4J_AUTH_FILE")
    export NEO4J_USERNAME="${account%%/*}" NEO4J_PASSWORD="${account#*/}"
fi
exec "$@"
