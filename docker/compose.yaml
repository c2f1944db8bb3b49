# Copy example.env to .env and fill it in. docs/deployment.md has the steps.
name: callsift

x-image: &image
  image: callsift
  build: { context: .., dockerfile: docker/Dockerfile }
  pull_policy: build
  init: true
  restart: unless-stopped

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: studio
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, studio]
      interval: 5s
      retries: 20

  label-studio:
    <<: *image
    entrypoint: [label-studio]
    command: [start, --no-browser, --internal-host, 0.0.0.0, --port, "8080"]
    depends_on:
      database: { condition: service_healthy }
    environment:
      DJANGO_SETTINGS_MODULE: callsift.studio.local.settings
      DJANGO_DB: default
      POSTGRE_HOST: database
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: studio
      POSTGRE_USER: studio
      POSTGRE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
      LABEL_STUDIO_BASE_DATA_DIR: /label-studio
      LABEL_STUDIO_HOST: http://${ADDRESS:-127.0.0.1}:8080
      LABEL_STUDIO_USERNAME: ${EMAIL:?set it in .env}
      LABEL_STUDIO_PASSWORD: ${PASSWORD:?set it in .env}
      LABEL_STUDIO_USER_TOKEN: ${TOKEN:?set it in .env}
      LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN: "true"
      LABEL_STUDIO_DISABLE_SIGNUP_WITHOUT_LINK: "true"
      LABEL_STUDIO_TASK_LOCK_TTL: "900"
      DEBUG: "false"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      FEATURE_FLAGS_OFFLINE: "true"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    ports:
      - ${ADDRESS:-127.0.0.1}:8080:8080
      - ${ADDRESS:-127.0.0.1}:9090:9090
    volumes:
      - label-studio:/label-studio
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health/')"]
      interval: 10s
      start_period: 5m

  callsift:
    <<: *image
    command: [serve]
    # So that the addresses which it prints are the same outside as inside.
    network_mode: service:label-studio
    depends_on:
      label-studio: { condition: service_healthy, restart: true }
    environment:
      LABEL_STUDIO_URL: http://127.0.0.1:8080
      LABEL_STUDIO_API_KEY: ${TOKEN:?set it in .env}
      CALLSIFT_HOST: 0.0.0.0
      CALLSIFT_PUBLIC_URL: http://${ADDRESS:-127.0.0.1}:9090
    volumes:
      - workspace:/workspace
      - cache:/cache
      - type: bind
        source: ${ARCHIVE:?set it in .env}
        target: /archive
        read_only: true
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 9090))"]
      interval: 10s
      start_period: 5m

volumes:
  database:
  label-studio:
  workspace:
  cache:
