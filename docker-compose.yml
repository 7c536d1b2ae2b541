# The whole stack, on a simulated stream: docker compose up. See docs/deploying.md.
x-monitor: &monitor
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-patience: &patience
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 3m

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      CLUSTER_ID: ZGV0ZWN0b3ItbW9uaXRvcg
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A daemon with a new state can then read the whole history.
      KAFKA_LOG_RETENTION_MS: "-1"
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      # Each check starts a JVM.
      interval: 20s

  # Five weeks of history, and then real time. Five days before the first start, incidents became rarer.
  simulator:
    <<: *monitor
    command:
      - simulate
      - /var/lib/detector-monitor
      - --kafka=kafka:9092
      - --topic-prefix=simulated-
      - --resume
      - --length=35d
      - --per-day=2000
      # So that it is the same stream at whatever hour it starts.
      - --no-seasons
      - --shift
      - 30d
      - "0.03"
    volumes:
      - simulator:/var/lib/detector-monitor
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, "find /var/lib/detector-monitor/live -newermt '-20 seconds' | grep -q ."]

  monitor:
    <<: *monitor
    command: [run, /etc/detector-monitor/monitor.yaml]
    environment:
      MONITOR_TOKEN: ${MONITOR_TOKEN:-demo}
    ports: ["127.0.0.1:19731:19731"]
    volumes:
      - ./deploy/compose/monitor.yaml:/etc/detector-monitor/monitor.yaml:ro
      - monitor:/var/lib/detector-monitor
    # On empty topics its clock would jump to the present, and the oldest history would be too old.
    depends_on:
      simulator: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:19731/-/healthy')"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=0.0.0.0:9090
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/rules:/etc/prometheus/rules:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=0.0.0.0:9093
      - --web.external-url=http://127.0.0.1:9093
      - --cluster.listen-address=
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./deploy/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/compose/grafana-datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/compose/grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/detector-monitor.yml:ro
      - ./deploy/grafana:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *patience
      test: [CMD, curl, -fsS, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  simulator:
  monitor:
  prometheus:
  alertmanager:
  grafana:
