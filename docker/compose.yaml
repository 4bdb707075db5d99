# NEO4J_PASSWORD=... FAUXWARD_DASHBOARD_PASSWORD=... docker compose -f docker/compose.yaml up --build
name: fauxward

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

x-service: &service
  <<: *image
  restart: unless-stopped
  depends_on:
    password:
      condition: service_completed_successfully
  volumes:
    - workspace:/workspace
    - ./data:/data:ro

x-database: &database
  NEO4J_URI: bolt://neo4j:7687
  NEO4J_PASSWORD_FILE: /workspace/neo4j.password

services:
  # Runs once, and keeps everything else from starting if a password is too short.
  check:
    <<: *image
    restart: "no"
    entrypoint: ["python", "-m", "fauxward.compose"]
    command: ["check"]
    secrets: [neo4j_password, dashboard_password]
    environment:
      NEO4J_PASSWORD_FILE: /run/secrets/neo4j_password
      FAUXWARD_DASHBOARD_PASSWORD_FILE: /run/secrets/dashboard_password

  # It is given no password, because its image cannot take every one, and logs those that it cannot.
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    depends_on:
      check:
        condition: service_completed_successfully
    environment:
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
    ports:
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD", "bash", "-c", "</dev/tcp/127.0.0.1/7687"]
      interval: 3s
      timeout: 10s
      start_period: 120s

  # Runs once, and sets or changes Neo4j's password.
  password:
    <<: *image
    restart: "no"
    depends_on:
      neo4j:
        condition: service_healthy
    entrypoint: ["python", "-m", "fauxward.compose"]
    command: ["password", "/workspace/neo4j.password"]
    secrets: [neo4j_password]
    environment:
      <<: *database
      NEO4J_PASSWORD_FILE: /run/secrets/neo4j_password
    volumes:
      - workspace:/workspace

  dashboard:
    <<: *service
    command: ["dashboard", "--address", "0.0.0.0", "--port", "8501", "--no-browser"]
    secrets: [dashboard_password]
    environment:
      <<: *database
      FAUXWARD_DASHBOARD_PASSWORD_FILE: /run/secrets/dashboard_password
      FAUXWARD_DATA_DIR: /data
    ports:
      - 127.0.0.1:8501:8501
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health')"]
      interval: 30s
      timeout: 10s
      start_period: 30s

  scheduler:
    <<: *service
    command: ["jobs", "serve"]
    environment: *database
    healthcheck:
      test: ["CMD", "python", "-c", "from fauxward import Workspace; assert Workspace().jobs_list()['serving']"]
      interval: 60s
      timeout: 20s
      start_period: 30s

secrets:
  neo4j_password:
    environment: NEO4J_PASSWORD
  dashboard_password:
    environment: FAUXWARD_DASHBOARD_PASSWORD

volumes:
  neo4j:
  workspace:
