# NEO4J_PASSWORD=... FAUXWARD_DASHBOARD_PASSWORD=... docker compose -f docker/compose.yaml up --build
name: fauxward

x-fauxward: &fauxward
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  depends_on:
    neo4j:
      condition: service_healthy
  environment:
    NEO4J_URI: bolt://neo4j:7687
    NEO4J_USERNAME: neo4j
    NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Choose a password for Neo4j}
    FAUXWARD_DASHBOARD_PASSWORD: ${FAUXWARD_DASHBOARD_PASSWORD:?Choose a password of 12 characters or more}
    FAUXWARD_DATA_DIR: /data
  volumes:
    - workspace:/workspace
    - ./data:/data:ro

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Choose a password for Neo4j}
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
    ports:
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j:/data
    healthcheck:
      test: ["CMD-SHELL", 'NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell -u neo4j "RETURN 0"']
      interval: 15s
      timeout: 15s
      start_period: 90s

  dashboard:
    <<: *fauxward
    command: ["dashboard", "--address", "0.0.0.0", "--port", "8501", "--no-browser"]
    ports:
      - 127.0.0.1:8501:8501
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health')"]
      interval: 30s
      timeout: 10s
      start_period: 30s

  scheduler:
    <<: *fauxward
    command: ["jobs", "serve"]
    healthcheck:
      test: ["CMD", "python", "-c", "from fauxward import Workspace; assert Workspace().jobs_list()['serving']"]
      interval: 60s
      timeout: 20s
      start_period: 30s

volumes:
  neo4j:
  workspace:
