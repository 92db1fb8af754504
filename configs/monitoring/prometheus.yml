# Scrapes a crawl that was started with --listen 8080:
#
#   prometheus --config.file configs/monitoring/prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: seine
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # For a crawl that has a token:
    # authorization:
    #   credentials_file: /etc/prometheus/seine-token
