# Prometheus alert rules for rowcall. Only RowcallDown depends on the scrape job's name.
# Rules about a source leave out `instance`, so that an alert goes on when the source moves.
groups:
  - name: rowcall-instances
    rules:
      - alert: RowcallDown
        expr: up{job="rowcall"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: RowcallStateUnreachable
        expr: rowcall_state_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its state, so no position moves."
      - alert: RowcallUnusableSettings
        expr: max by (job) (rowcall_unusable_entries) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Some settings in the state cannot run. See: rowcall status"
      - alert: RowcallRestarting
        expr: changes(process_start_time_seconds[15m]) >= 3 and on (job, instance) rowcall_build_info
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
      - alert: RowcallPoolExhausted
        expr: min_over_time(rowcall_database_waiting_calls[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Sources keep waiting for a connection to {{ $labels.database }}."

  - name: rowcall-sources
    rules:
      - alert: RowcallSourceBehind
        expr: max by (job, source) (rowcall_source_lag_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} is {{ $value | humanizeDuration }} behind."
      - alert: RowcallSourceNotRun
        expr: count by (job, source) (rowcall_source_info) unless on (job, source) rowcall_source_state
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No instance runs {{ $labels.source }}."
      - alert: RowcallSourcePaused
        expr: max by (job, source) (rowcall_source_state{state="paused"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} is paused until someone mends it. See: rowcall status"
      - alert: RowcallSourceFaulty
        expr: max by (job, source) (rowcall_source_state{state="faulty"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} may miss or delay rows. See: rowcall status"
      - alert: RowcallSourceFailing
        expr: sum by (job, source) (rate(rowcall_source_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Polls of {{ $labels.source }} keep failing."
      - alert: RowcallSinkFailing
        expr: max by (job, sink) (rowcall_sink_failing) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Messages are waiting for the sink {{ $labels.sink }}."
      - alert: RowcallDeadLetters
        expr: max by (job, source) (rowcall_source_dead_letters) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has parked rows. See: rowcall dead-letters list {{ $labels.source }}"
      - alert: RowcallLateRows
        expr: sum by (job, source) (increase(rowcall_source_late_rows_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.source }} has sent rows out of order."
