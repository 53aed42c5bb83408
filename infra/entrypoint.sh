#!/bin/sh
# The image's entry point: `serve SERVICE`, or any casebook command. Secrets are files in a volume, and reach
# a process only here, so they appear in neither the Compose file nor `docker inspect`.
set -eu
cd "$(dirname "$0")/.."

if [ "${1:-}" != secrets ]; then
  secrets="$CASEBOOK_HOME/secrets"
  DATABASE_URL="${DATABASE_URL:-postgres://casebook:$(cat "$secrets/postgres")@postgres:5432/postgres}"
  REDIS_URL="${REDIS_URL:-redis://:$(cat "$secrets/redis")@redis:6379}"
  CASEBOOK_SECRET="${CASEBOOK_SECRET:-$(cat "$secrets/tokens")}"
  export DATABASE_URL REDIS_URL CASEBOOK_SECRET
fi

if [ "${1:-}" = serve ]; then MALLOC_ARENA_MAX=1 exec node dist/services/serve.mjs "$2"; fi
exec node infra/bin/casebook.mjs "$@"
