# nbweb with PostgreSQL and Redis on one machine. Put its settings in deploy/.env:
# POSTGRES_PASSWORD (letters and digits), and any NBWEB_* variable.
name: nbweb

x-nbweb: &nbweb
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    NBWEB_DATABASE_URL: postgresql://nbweb:${POSTGRES_PASSWORD:?Set it in deploy/.env}@postgres/nbweb
    NBWEB_BROKER_URL: redis://redis:6379/0
    # A proxy on the host reaches the container from this network's gateway.
    NBWEB_TRUSTED_PROXIES: 172.30.80.1
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  web:
    <<: *nbweb
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-worker]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/healthz")

  worker:
    <<: *nbweb
    command: [worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 512m
    environment:
      POSTGRES_USER: nbweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, nbweb]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    # Its messages only wake workers, so nothing needs saving.
    command: [redis-server, --save, ""]

networks:
  default:
    ipam:
      config:
        - subnet: 172.30.80.0/24
          gateway: 172.30.80.1

volumes:
  data:
  postgres:
