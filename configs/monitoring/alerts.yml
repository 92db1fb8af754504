# Alert rules for Prometheus. There is no alert for a target that is down, because crawls end normally.
groups:
  - name: seine
    rules:
      - alert: SeineFilterNearMemoryLimit
        expr: >
          seine_filter_keys / seine_filter_capacity_keys > 0.8
          and seine_filter_bytes > 0.5 * (seine_filter_limit_bytes > 0)
        labels:
          severity: warning
        annotations:
          summary: The filter is {{ $value | humanizePercentage }} full, and cannot grow.
          description: Once it is full, every duplicate is verified on disk, which is slower. Raise --filter-memory.

      - alert: SeineFilterOverErrorRate
        expr: seine_filter_error_ratio > seine_filter_error_limit_ratio
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The filter mistakes more new URLs for duplicates than --error-rate allows.
          description: Every duplicate is now verified on disk, which is slower. Raise --filter-memory.

      # A manual pause needs no alert, and a pause for low disk space has its own.
      - alert: SeineCrawlStalled
        expr: >
          seine_urls_queued + seine_urls_in_flight > 0
          and increase(seine_urls_fetched_total[10m]) + increase(seine_urls_failed_total[10m])
            + sum without (reason) (increase(seine_urls_dropped_total[10m])) == 0
          and ignoring (state) seine_state{state=~"running|network_down|redis_down"} == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} URLs are queued, but none has finished in 15 minutes."
          description: See the dashboard's Hosts table for what each host is waiting for.

      - alert: SeineFailuresRising
        expr: >
          (increase(seine_urls_failed_total[10m])
            + ignoring (class) increase(seine_responses_total{class="5xx"}[10m]))
          / (increase(seine_urls_failed_total[10m]) + increase(seine_urls_fetched_total[10m]) >= 20)
          > 0.25
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the URLs get no response or a server error."
          description: See seine_errors_total for the kinds of error, and the dashboard for the hosts.

      - alert: SeineDiskRunningLow
        expr: >
          seine_disk_free_bytes < 4 * seine_disk_reserve_bytes
          or seine_disk_free_bytes and predict_linear(seine_disk_free_bytes[30m], 4 * 3600) < seine_disk_reserve_bytes
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The crawl's disk has {{ $value | humanize1024 }}B free.
          description: The crawl pauses at --disk-reserve, which is near or less than four hours away.

      - alert: SeinePausedForDisk
        expr: seine_state{state="disk_low"} == 1
        labels:
          severity: critical
        annotations:
          summary: The crawl is paused because disk space is low.
          description: It resumes by itself once more than --disk-reserve is free.
