# For `promtool test rules`. Each instance is named after its case; only those that are expected may fire.
rule_files:
  - ../../configs/monitoring/alerts.yml
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'seine_filter_keys{instance="near"}', values: 700 900}
      - {series: 'seine_filter_capacity_keys{instance="near"}', values: 1000x1}
      - {series: 'seine_filter_bytes{instance="near"}', values: 2900x1}
      - {series: 'seine_filter_limit_bytes{instance="near"}', values: 4096x1}
      - {series: 'seine_filter_keys{instance="can grow"}', values: 999x1}
      - {series: 'seine_filter_capacity_keys{instance="can grow"}', values: 1000x1}
      - {series: 'seine_filter_bytes{instance="can grow"}', values: 1024x1}
      - {series: 'seine_filter_limit_bytes{instance="can grow"}', values: 4096x1}
      - {series: 'seine_filter_keys{instance="no limit"}', values: 999x1}
      - {series: 'seine_filter_capacity_keys{instance="no limit"}', values: 1000x1}
      - {series: 'seine_filter_bytes{instance="no limit"}', values: 4096x1}
      - {series: 'seine_filter_limit_bytes{instance="no limit"}', values: 0x1}
    alert_rule_test:
      - {alertname: SeineFilterNearMemoryLimit, eval_time: 0m}
      - alertname: SeineFilterNearMemoryLimit
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: near, severity: warning}
            exp_annotations:
              summary: The filter is 90% full, and cannot grow.
              description: Once it is full, every duplicate is verified on disk, which is slower. Raise --filter-memory.

  - interval: 1m
    input_series:
      - {series: 'seine_filter_error_ratio{instance="over"}', values: 0.005x4 0.02x10}
      - {series: 'seine_filter_error_limit_ratio{instance="over"}', values: 0.01x15}
    alert_rule_test:
      - {alertname: SeineFilterOverErrorRate, eval_time: 9m}
      - alertname: SeineFilterOverErrorRate
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: over, severity: warning}
            exp_annotations:
              summary: The filter mistakes more new URLs for duplicates than --error-rate allows.
              description: Every duplicate is now verified on disk, which is slower. Raise --filter-memory.

  # It works, stalls from minute 20, is paused from 40, and drops URLs from 60.
  - interval: 1m
    input_series:
      - {series: 'seine_urls_queued{instance="a"}', values: 40x80}
      - {series: 'seine_urls_in_flight{instance="a"}', values: 2x80}
      - {series: 'seine_urls_fetched_total{instance="a"}', values: 0+10x20 200x59}
      - {series: 'seine_urls_failed_total{instance="a"}', values: 3x80}
      - {series: 'seine_urls_dropped_total{instance="a",reason="robots"}', values: 0x59 1+1x20}
      - {series: 'seine_urls_dropped_total{instance="a",reason="private_address"}', values: 0x80}
      - {series: 'seine_state{instance="a",state="running"}', values: 1x39 0x19 1x20}
      - {series: 'seine_state{instance="a",state="paused"}', values: 0x39 1x19 0x20}
      - {series: 'seine_state{instance="a",state="network_down"}', values: 0x80}
    alert_rule_test:
      - {alertname: SeineCrawlStalled, eval_time: 30m}
      - alertname: SeineCrawlStalled
        eval_time: 36m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: 42 URLs are queued, but none has finished in 15 minutes.
              description: See the dashboard's Hosts table for what each host is waiting for.
      - {alertname: SeineCrawlStalled, eval_time: 55m}
      - {alertname: SeineCrawlStalled, eval_time: 75m}

  - interval: 1m
    input_series:
      - {series: 'seine_urls_fetched_total{instance="rising"}', values: 0+80x40}
      - {series: 'seine_urls_failed_total{instance="rising"}', values: 0+1x19 20+20x20}
      - {series: 'seine_responses_total{instance="rising",class="5xx"}', values: 0x19 0+20x20}
      - {series: 'seine_responses_total{instance="rising",class="4xx"}', values: 0+40x40}
      - {series: 'seine_urls_fetched_total{instance="too few"}', values: 0x40}
      - {series: 'seine_urls_failed_total{instance="too few"}', values: 0+1x40}
      - {series: 'seine_responses_total{instance="too few",class="5xx"}', values: 0x40}
    alert_rule_test:
      - {alertname: SeineFailuresRising, eval_time: 20m}
      - alertname: SeineFailuresRising
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: rising, severity: warning}
            exp_annotations:
              summary: 40% of the URLs get no response or a server error.
              description: See seine_errors_total for the kinds of error, and the dashboard for the hosts.

  - interval: 1m
    input_series:
      - {series: 'seine_disk_free_bytes{instance="low"}', values: 3072x20}
      - {series: 'seine_disk_reserve_bytes{instance="low"}', values: 1024x20}
      - {series: 'seine_disk_free_bytes{instance="filling"}', values: 122880-1024x20}
      - {series: 'seine_disk_reserve_bytes{instance="filling"}', values: 1024x20}
      - {series: 'seine_disk_free_bytes{instance="roomy"}', values: 9000000-1024x20}
      - {series: 'seine_disk_reserve_bytes{instance="roomy"}', values: 1024x20}
      - {series: 'seine_state{instance="low",state="disk_low"}', values: 0x19 1}
      - {series: 'seine_state{instance="low",state="running"}', values: 1x19 0}
    alert_rule_test:
      - {alertname: SeineDiskRunningLow, eval_time: 5m}
      - alertname: SeineDiskRunningLow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: low, severity: warning}
            exp_annotations:
              summary: The crawl's disk has 3kiB free.
              description: The crawl pauses at --disk-reserve, which is near or less than four hours away.
          - exp_labels: {instance: filling, severity: warning}
            exp_annotations:
              summary: The crawl's disk has 100kiB free.
              description: The crawl pauses at --disk-reserve, which is near or less than four hours away.
      - {alertname: SeinePausedForDisk, eval_time: 19m}
      - alertname: SeinePausedForDisk
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: low, state: disk_low, severity: critical}
            exp_annotations:
              summary: The crawl is paused because disk space is low.
              description: It resumes by itself once more than --disk-reserve is free.
