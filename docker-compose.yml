# Postgres, Redis, the API and a worker. There is no default secret: write
# .env first, as docs/install.md shows.
name: rankloop

x-server: &server
  build: .
  restart: unless-stopped
  # Longer than the servers take to drain.
  stop_grace_period: 40s
  networks: [stores, outside]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-settings: &settings
  DATABASE_URL: postgres://rankloop@postgres/rankloop?sslmode=disable
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, in letters and digits}@redis:6379
  # These pass through when they are set.
  RANKLOOP_EMBEDDER:
  RANKLOOP_RERANKER:
  HF_ENDPOINT:
  HF_TOKEN:

services:
  # Also serves the console, and to operators asynqmon at /admin/queues.
  api:
    <<: *server
    command: [api]
    environment:
      <<: *settings
      RANKLOOP_CREDENTIALS_FILE: /data/credentials.json
    ports: ["127.0.0.1:${RANKLOOP_PORT:-8080}:8080"]
    volumes: [api:/data]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s
      start_period: 1m

  worker:
    <<: *server
    command: [worker]
    environment: *settings
    volumes: [worker:/data]

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    command:
      - postgres
      - --shared_buffers=256MB
      - --max_wal_size=2GB
      - --default_toast_compression=lz4
      # Statements and the details of errors can hold users' text.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    shm_size: 256mb
    environment:
      POSTGRES_USER: rankloop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --data-checksums
    networks: [stores]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the image's first-time setup does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rankloop]
      interval: 2s
      retries: 60

  # Saves nothing: all that it holds can be made again from Postgres.
  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, in letters and digits}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    networks: [stores]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

networks:
  stores: {internal: true}
  outside:

volumes:
  api:
  worker:
  postgres:
