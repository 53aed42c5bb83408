# The stack of `npm start`, with no tools on the host. See docs/running.md.
name: casebook

x-casebook: &casebook
  build: { context: ., dockerfile: infra/Dockerfile, target: services }
  pull_policy: build
  init: true
  volumes: [home:/var/lib/casebook]

x-settings: &settings
  KAFKA_BROKERS: kafka:9092
  CASEBOOK_URL: http://127.0.0.1:${CASEBOOK_PORT:-8080}
  CASEBOOK_BLOBS: /var/lib/casebook/blobs
  CASEBOOK_LISTEN_HOST: 0.0.0.0
  CASEBOOK_LISTEN_PORT: ${CASEBOOK_PORT:-8080}
  GATEWAY_SHORT_PORT: ${CASEBOOK_SHORT_PORT:-8081}
  SHORTENER_ORIGIN: ${SHORTENER_ORIGIN:-http://127.0.0.1:${CASEBOOK_SHORT_PORT:-8081}}
  NOTIFICATIONS_ORIGIN: ${NOTIFICATIONS_ORIGIN:-http://127.0.0.1:${CASEBOOK_PORT:-8080}}
  GATEWAY_ACCESS_LOG: "-"
  KV_DIRECTORY: /var/lib/casebook/kv
  # These come from the shell, if it has them.
  LOG_LEVEL:
  KV_ENGINE:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:
  SHORTENER_CODES:
  SHORTENER_CACHED_LINKS:
  AUTOCOMPLETE_MIN_USERS:
  AUTOCOMPLETE_REBUILD_SECONDS:
  AUTOCOMPLETE_SHARDS:
  CHAT_HEARTBEAT_MS:
  CHAT_MAX_CONNECTIONS:
  DRIVE_CHUNKING:
  DRIVE_BLOCK_KB:
  DRIVE_QUOTA_GB:
  DRIVE_MAX_VERSIONS:
  DRIVE_HISTORY_DAYS:
  DRIVE_COLD_DAYS:
  DRIVE_COLD_BLOBS:
  FEED_THRESHOLD:
  FEED_IDLE_SECONDS:
  FEED_CACHE_MB:
  NOTIFICATIONS_PER_HOUR:
  NOTIFICATIONS_TRIES:
  NOTIFICATIONS_WORKERS:
  NOTIFICATIONS_SMTP_URL:
  NOTIFICATIONS_EMAIL_FROM:
  NOTIFICATIONS_PUSH_CONTACT:
  NOTIFICATIONS_TWILIO_URL:
  NOTIFICATIONS_TWILIO_SID:
  NOTIFICATIONS_TWILIO_TOKEN:
  NOTIFICATIONS_SMS_FROM:
  SEARCH_WORKERS:
  SEARCH_TIMEOUT_MS:
  ACCOUNTS_CONCURRENT_HASHES:
  ACCOUNTS_WAITING_HASHES:
  LIMITS_PATIENCE_MS:
  GATEWAY_TRUSTED_PROXIES:
  GATEWAY_UPSTREAMS:
  GATEWAY_TIMEOUT_MS:

x-often: &often { interval: 5s, timeout: 5s, retries: 24 }

x-service: &service
  <<: *casebook
  environment: *settings
  restart: unless-stopped
  stop_grace_period: 20s
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    kafka: { condition: service_healthy }
  healthcheck:
    <<: *often
    test:
      - CMD
      - node
      - --eval
      - "fetch('http://127.0.0.1:${CASEBOOK_PORT:-8080}/readyz').then((response) => process.exit(response.ok ? 0 : 1))"

# A client shares the gateway's network, so that short URLs work for it as they do on the host.
x-client: &client
  <<: *casebook
  environment: *settings
  network_mode: service:gateway
  depends_on:
    accounts: { condition: service_healthy }
    autocomplete: { condition: service_healthy }
    gateway: { condition: service_healthy }
    shortener: { condition: service_healthy }
    chat: { condition: service_healthy }
    drive: { condition: service_healthy }
    feed: { condition: service_healthy }
    notifications: { condition: service_healthy }
    kv: { condition: service_healthy }
    kv-2: { condition: service_healthy }
    kv-3: { condition: service_healthy }
    search: { condition: service_healthy }
    console: { condition: service_healthy }

services:
  secrets:
    <<: *casebook
    command: [secrets]

  postgres:
    image: postgres:18.1-bookworm
    command: [postgres, --max_connections=400, --shared_buffers=256MB, --log_error_verbosity=terse]
    environment:
      POSTGRES_USER: casebook
      POSTGRES_DB: postgres
      POSTGRES_PASSWORD_FILE: /casebook/secrets/postgres
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C
    volumes: [postgres:/var/lib/postgresql, home:/casebook:ro]
    shm_size: 256mb
    restart: unless-stopped
    depends_on: &after-secrets
      secrets: { condition: service_completed_successfully }
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host=127.0.0.1, --username=casebook, --dbname=postgres]

  redis:
    image: redis:8.2.3-bookworm
    command:
      - sh
      - -c
      - >-
        exec docker-entrypoint.sh redis-server --save '' --maxmemory 256mb --maxmemory-policy allkeys-lru
        --requirepass "$$(cat /casebook/secrets/redis)"
    volumes: [home:/casebook:ro]
    restart: unless-stopped
    depends_on: *after-secrets
    healthcheck:
      <<: *often
      test: [CMD-SHELL, 'REDISCLI_AUTH="$$(cat /casebook/secrets/redis)" redis-cli ping | grep -q PONG']

  kafka:
    image: apache/kafka:4.2.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 16777216
      KAFKA_LOG_INITIAL_TASK_DELAY_MS: 300000
      KAFKA_HEAP_OPTS: -Xms64m -Xmx256m
    volumes: [kafka:/var/lib/kafka/data]
    restart: unless-stopped
    healthcheck:
      <<: *often
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9092"]

  accounts:
    <<: *service
    command: [serve, accounts]

  autocomplete:
    <<: *service
    command: [serve, autocomplete]

  gateway:
    <<: *service
    command: [serve, gateway]
    volumes: [home:/var/lib/casebook, ./services/gateway/rules:/app/services/gateway/rules:ro]
    ports:
      - 127.0.0.1:${CASEBOOK_PORT:-8080}:${CASEBOOK_PORT:-8080}
      - 127.0.0.1:${CASEBOOK_SHORT_PORT:-8081}:${CASEBOOK_SHORT_PORT:-8081}

  shortener:
    <<: *service
    command: [serve, shortener]

  chat:
    <<: *service
    command: [serve, chat]

  drive:
    <<: *service
    command: [serve, drive]

  feed:
    <<: *service
    command: [serve, feed]

  notifications:
    <<: *service
    command: [serve, notifications]

  search:
    <<: *service
    command: [serve, search]

  # Each node has a name and a directory of its own, so add one by copying its entry, not with --scale.
  kv:
    <<: *service
    command: [serve, kv]
    environment: { <<: *settings, KV_NODE: kv }

  kv-2:
    <<: *service
    command: [serve, kv]
    environment: { <<: *settings, KV_NODE: kv-2 }
    networks: { default: { aliases: [kv] } }

  kv-3:
    <<: *service
    command: [serve, kv]
    environment: { <<: *settings, KV_NODE: kv-3 }
    networks: { default: { aliases: [kv] } }

  console:
    <<: *service
    command: [serve, console]

  # Makes the demo data, once, and prints a sign-in link.
  welcome:
    <<: *client
    command: [up]
    environment: { <<: *settings, CASEBOOK_SEED: "1" }

  casebook:
    <<: *client
    profiles: [tools]
    build: { context: ., dockerfile: infra/Dockerfile, target: tools }
    volumes: [home:/var/lib/casebook, programs:/var/cache/casebook]
    command: [--help]

  # The profile "observe". See docs/scaling.md.
  prometheus:
    image: prom/prometheus:v3.7.3
    profiles: [observe]
    configs: [{ source: prometheus, target: /etc/prometheus/prometheus.yml }]
    ports: [127.0.0.1:9090:9090]

  grafana:
    image: grafana/grafana:12.2.1
    profiles: [observe]
    environment:
      # Anyone who can reach it may look, and there is no password to guess.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/dashboard.json
      # Each of these would call out.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    configs: [{ source: datasources, target: /etc/grafana/provisioning/datasources/casebook.yml }]
    volumes: [./infra/observability:/dashboards:ro]
    ports: [127.0.0.1:3000:3000]

  jaeger:
    image: jaegertracing/jaeger:2.11.0
    profiles: [observe]
    ports: [127.0.0.1:16686:16686]

configs:
  prometheus:
    content: |
      global: { scrape_interval: 5s }
      scrape_configs:
        - job_name: casebook
          # A service's name resolves to every one of its instances.
          dns_sd_configs:
            - names: [accounts, autocomplete, chat, console, drive, feed, gateway, kv, notifications, search, shortener]
              type: A
              port: ${CASEBOOK_PORT:-8080}
              refresh_interval: 5s
          relabel_configs:
            - { source_labels: [__meta_dns_name], target_label: service }
  datasources:
    content: |
      apiVersion: 1
      datasources:
        - name: Prometheus
          type: prometheus
          url: http://prometheus:9090
          isDefault: true
          jsonData: { timeInterval: 5s }

volumes:
  home:
  postgres:
  kafka:
  programs:
