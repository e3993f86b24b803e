# Postgres, two replicas and a proxy on one port. docs/operations.md has the commands.
name: cladist

x-replica: &replica
  build: .
  environment:
    CLADIST_DATABASE_URL: postgresql://cladist@postgres:5432/cladist
    # Outside the URL, a password needs no escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for instance to the output of openssl rand -hex 32}
    CLADIST_ADMIN_TOKEN: ${CLADIST_ADMIN_TOKEN:?set it in .env, for instance to the output of openssl rand -hex 32}
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: cladist
      POSTGRES_DB: cladist
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for instance to the output of openssl rand -hex 32}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image's temporary first-start server does not listen on.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, cladist]
      interval: 2s
      retries: 60
    restart: unless-stopped
    stop_grace_period: 60s

  replica-1: *replica
  replica-2: *replica

  proxy:
    image: haproxy:3.2-alpine
    environment:
      LISTEN: ":8000"
      NAMESERVER: 127.0.0.11:53 # Docker's, so that a replica is found again at a new address
      REPLICA_1: replica-1:8000
      REPLICA_2: replica-2:8000
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - ${CLADIST_PUBLISH:-127.0.0.1:8000}:8000
    depends_on: [replica-1, replica-2]
    restart: unless-stopped
    ulimits:
      nofile: 20000

volumes:
  postgres:
