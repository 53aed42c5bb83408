# Two targets: `services` runs any one service, and `tools` adds what the casebook command calls.
FROM grafana/k6:1.2.3 AS k6

FROM node:26.15.1-bookworm-slim AS services
ENV CASEBOOK_HOME=/var/lib/casebook CASEBOOK_CACHE=/var/cache/casebook
RUN install -d -o node -g node /app "$CASEBOOK_HOME" "$CASEBOOK_CACHE"
WORKDIR /app
COPY --chown=node:node . .
USER node
RUN node infra/bin/prepare.mjs
ENTRYPOINT ["sh", "/app/infra/entrypoint.sh"]

# Labs and benchmarks start servers of their own, so the servers' programs are here too.
FROM services AS tools
USER root
RUN apt-get update \
  && apt-get install -y --no-install-recommends postgresql redis-server default-jre-headless maven wrk procps \
  && rm -rf /var/lib/apt/lists/*
COPY --from=k6 /usr/bin/k6 /usr/local/bin/k6
USER node
