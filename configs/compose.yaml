# PostgreSQL, two replicas behind a proxy, and a worker. See docs/deployment.md.
name: keepwell

x-keepwell: &keepwell
  build:
    context: ..
    dockerfile: configs/Dockerfile
  environment:
    KEEPWELL_DATABASE_URL: postgresql://keepwell@postgres/keepwell
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random password}
    KEEPWELL_HTTP__METRICS_TOKEN: ${METRICS_TOKEN:-}
  configs:
    - source: settings
      target: /var/lib/keepwell/config.toml
  volumes:
    - models:/var/cache/keepwell
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *keepwell
    command: [serve, --http, --host, 0.0.0.0, --port, "8765", --no-worker]
    deploy:
      replicas: 2

  worker:
    <<: *keepwell
    command: [worker]
    healthcheck:
      disable: true

  postgres:
    image: pgvector/pgvector:pg18
    command: [postgres, -c, shared_buffers=512MB]
    environment:
      POSTGRES_USER: keepwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random password}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, because the server that sets up a new volume answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, keepwell]
      interval: 5s
      retries: 60
    restart: unless-stopped

  proxy:
    image: caddy:2
    ports:
      - 127.0.0.1:8765:8765
    configs:
      - source: proxy
        target: /etc/caddy/Caddyfile
    depends_on: [server]
    restart: unless-stopped

configs:
  settings:
    # The config.toml of every replica and worker. team.toml has policies to add.
    content: |
      [http]
      public_url = "${PUBLIC_URL:-http://localhost:8765}"
  proxy:
    content: |
      {
        admin off
      }
      :8765 {
        reverse_proxy {
          dynamic a server 8765 {
            refresh 5s
          }
          lb_policy round_robin
          lb_try_duration 10s
        }
      }

volumes:
  database:
  models:
