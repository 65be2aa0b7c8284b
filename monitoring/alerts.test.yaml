# Run with: promtool test rules monitoring/alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: an instance that is gone, but not one that missed a scrape or belongs to another job
    interval: 1m
    input_series:
      - {series: 'up{job="rowcall", instance="a"}', values: 1 0 0 0}
      - {series: 'up{job="rowcall", instance="b"}', values: 1 1 1 0}
      - {series: 'up{job="other", instance="c"}', values: 0 0 0 0}
    alert_rule_test:
      - alertname: RowcallDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: rowcall, instance: a}
            exp_annotations: {summary: a does not answer.}

  - name: a state that stays out of reach
    interval: 1m
    input_series:
      - {series: 'rowcall_state_reachable{instance="a"}', values: 1 0 0}
      - {series: 'rowcall_state_reachable{instance="b"}', values: 0 1 0}
    alert_rule_test:
      - alertname: RowcallStateUnreachable
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a cannot reach its state, so no position moves."}

  - name: one alert for settings that every instance finds unusable
    interval: 1m
    input_series:
      - {series: 'rowcall_unusable_entries{instance="a"}', values: 0 1 1}
      - {series: 'rowcall_unusable_entries{instance="b"}', values: 0 1 1}
    alert_rule_test:
      - {alertname: RowcallUnusableSettings, eval_time: 1m}
      - alertname: RowcallUnusableSettings
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Some settings in the state cannot run. See: rowcall status"}

  - name: a crash loop, but not one restart or another program's
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="j", instance="a"}', values: 0+60x4}
      - {series: 'process_start_time_seconds{job="j", instance="b"}', values: 0 0 120 120 120}
      - {series: 'process_start_time_seconds{job="other", instance="a"}', values: 0+60x4}
      - {series: 'rowcall_build_info{job="j", instance="a", version="1"}', values: 1+0x4}
      - {series: 'rowcall_build_info{job="j", instance="b", version="1"}', values: 1+0x4}
    alert_rule_test:
      - alertname: RowcallRestarting
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: warning, job: j, instance: a}
            exp_annotations: {summary: a keeps restarting.}

  - name: a queue for connections that never empties
    interval: 1m
    input_series:
      - {series: 'rowcall_database_waiting_calls{database="shop"}', values: 0 4+0x12}
      - {series: 'rowcall_database_waiting_calls{database="crm"}', values: 9+0x7 0 9+0x4}
    alert_rule_test:
      - alertname: RowcallPoolExhausted
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, database: shop}
            exp_annotations: {summary: Sources keep waiting for a connection to shop.}

  - name: lag, across a move to another instance, and until it has caught up
    interval: 1m
    input_series:
      - {series: 'rowcall_source_lag_seconds{source="s", instance="a"}', values: 300 360 stale}
      - {series: 'rowcall_source_lag_seconds{source="s", instance="b"}', values: _ _ 420 0}
    alert_rule_test:
      - {alertname: RowcallSourceBehind, eval_time: 1m}
      - alertname: RowcallSourceBehind
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, source: s}
            exp_annotations: {summary: s is 7m 0s behind.}
      - {alertname: RowcallSourceBehind, eval_time: 3m}

  - name: a source that nobody runs, but not one that another instance runs
    interval: 1m
    input_series:
      - {series: 'rowcall_source_info{source="s", instance="a"}', values: 1+0x2}
      - {series: 'rowcall_source_info{source="t", instance="a"}', values: 1+0x2}
      - {series: 'rowcall_source_state{source="t", instance="b", state="off"}', values: 1+0x2}
    alert_rule_test:
      - alertname: RowcallSourceNotRun
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, source: s}
            exp_annotations: {summary: No instance runs s.}

  - name: states that need a person
    interval: 1m
    input_series:
      - {series: 'rowcall_source_state{source="s", state="paused"}', values: 1+0x2}
      - {series: 'rowcall_source_state{source="s", state="faulty"}', values: 0+0x2}
      - {series: 'rowcall_source_state{source="t", state="paused"}', values: 0+0x2}
      - {series: 'rowcall_source_state{source="t", state="faulty"}', values: 1+0x2}
    alert_rule_test:
      - alertname: RowcallSourcePaused
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, source: s}
            exp_annotations: {summary: "s is paused until someone mends it. See: rowcall status"}
      - alertname: RowcallSourceFaulty
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, source: t}
            exp_annotations: {summary: "t may miss or delay rows. See: rowcall status"}

  - name: errors that go on, but not a short outage
    interval: 1m
    input_series:
      - {series: 'rowcall_source_errors_total{source="s"}', values: 0+1x20}
      - {series: 'rowcall_source_errors_total{source="t"}', values: 0+0x10 50+0x9}
    alert_rule_test:
      - alertname: RowcallSourceFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, source: s}
            exp_annotations: {summary: Polls of s keep failing.}

  - name: one alert for a sink, however many sources wait for it
    interval: 1m
    input_series:
      - {series: 'rowcall_sink_failing{sink="k", source="s"}', values: 1+0x2}
      - {series: 'rowcall_sink_failing{sink="k", source="t"}', values: 1+0x2}
      - {series: 'rowcall_sink_failing{sink="f", source="t"}', values: 0+0x2}
    alert_rule_test:
      - alertname: RowcallSinkFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, sink: k}
            exp_annotations: {summary: Messages are waiting for the sink k.}

  - name: dead letters, until they are dealt with
    interval: 1m
    input_series:
      - {series: 'rowcall_source_dead_letters{source="s"}', values: 0 2 0}
    alert_rule_test:
      - alertname: RowcallDeadLetters
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, source: s}
            exp_annotations: {summary: "s has parked rows. See: rowcall dead-letters list s"}
      - {alertname: RowcallDeadLetters, eval_time: 2m}

  - name: late rows, but not a counter that starts again
    interval: 1m
    input_series:
      - {series: 'rowcall_source_late_rows_total{source="s"}', values: 0 0 1}
      - {series: 'rowcall_source_late_rows_total{source="t"}', values: 5 5 0}
    alert_rule_test:
      - alertname: RowcallLateRows
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: info, source: s}
            exp_annotations: {summary: s has sent rows out of order.}
