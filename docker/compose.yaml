# For one machine: nothing here has a password, so ports are published on loopback only.
name: gistbit

services:
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms${OPENSEARCH_HEAP:-1g} -Xmx${OPENSEARCH_HEAP:-1g}
    ulimits:
      nofile: 65536
    volumes:
      - opensearch:/usr/share/opensearch/data
    networks: [cluster]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=4s"]
      interval: 10s
      timeout: 5s
      start_period: 180s
    restart: unless-stopped

  gateway: # its health check is in the image
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [serve, --host, 0.0.0.0, --port, "9280", --allow-host, gateway, --workers, "${GATEWAY_WORKERS:-1}"]
    init: true
    environment:
      GISTBIT_URL: http://opensearch:9200
    ports:
      - 127.0.0.1:${GATEWAY_PORT:-9280}:9280
    volumes:
      - caches:/var/lib/gistbit
    networks: [default, cluster]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      opensearch:
        condition: service_healthy
    restart: unless-stopped

  dashboards:
    image: opensearchproject/opensearch-dashboards:3.5.0
    environment:
      OPENSEARCH_HOSTS: '["http://gateway:9280"]'
      DISABLE_SECURITY_DASHBOARDS_PLUGIN: "true"
    ports:
      - 127.0.0.1:${DASHBOARDS_PORT:-5601}:5601
    healthcheck:
      test: [CMD, curl, -fsS, -o, /dev/null, "http://127.0.0.1:5601/api/status"]
      interval: 10s
      timeout: 5s
      start_period: 180s
    depends_on:
      gateway:
        condition: service_healthy
    restart: unless-stopped

  elasticsearch: # for the tests alone: `docker compose up elasticsearch`
    profiles: [elasticsearch]
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.0
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      action.destructive_requires_name: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports:
      - 127.0.0.1:${ELASTICSEARCH_PORT:-9201}:9200
    networks: [elasticsearch]

networks:
  elasticsearch:
  cluster: # Dashboards is not on it, and so cannot go around the gateway
    internal: true

volumes:
  opensearch:
  caches:
