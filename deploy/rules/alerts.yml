# A deployment is one `job`, whose instances are identical daemons. docs/runbook.md has a section for each alert.
# Every rule aggregates `by` named labels, so that no label of a target, such as `pod`, makes an alert fire twice.
# It is one group, so that each rule sees what the rules above it have just recorded.
groups:
  - name: detector-monitor
    rules:
      # A job of another name is known by what it has exported, and forgotten a day after that.
      - record: detector_monitor:deployment
        expr: group by (job) (up{job=~"detector-monitor.*"} or max_over_time(detector_monitor_horizon_seconds[1d]))

      # The daemons that speak of the present. One that reads a backlog passes through alarms that ended long ago.
      - record: detector_monitor:current
        expr: group by (job, instance) (time() - detector_monitor_alarms_timestamp_seconds < 20 * 60)

      # Active alarms, silences and breaches, of all four families. Segments go under their detector.
      - record: detector_monitor:finding
        expr: |
          max by (job, scope, detector, group, kind, metric, direction, cause, basis, objective) (
            label_replace(label_replace(label_replace(
              {__name__=~"detector_(segment_|group_|combined_)?(alarm_timestamp_seconds|silent|objective_breached)"} > 0
                and on (job, instance) detector_monitor:current,
              "scope", "detector", "", ""),
              "scope", "$1", "__name__", "detector_(segment|group|combined)_.*"),
              "kind", "$1", "__name__", ".*_(alarm|silent|objective).*")
          )

      # Held over a restart, and until MonitorDown or MonitorLagging has fired, so that nothing resolves and pages again.
      - record: detector_monitor:held
        expr: max_over_time(detector_monitor:finding[10m])

      # An alarm's cause may be revised for two days. One that was laid to the detector in that time stays so.
      # The value is the time at which it fired, which tells it from an earlier alarm.
      - record: detector_monitor:degraded
        expr: |
          group by (job, scope, detector, group) (
            detector_monitor:held{metric="recall", direction="down"}
            or detector_monitor:held{metric="false_positive_rate", direction="up"}
            or
              max by (job, scope, detector, group) (detector_monitor:held{metric="precision", direction="down"})
              ==
              max by (job, scope, detector, group) (
                max_over_time(detector_monitor:finding{metric="precision", direction="down", cause=~"detector|both"}[2d])
              )
            or detector_monitor:held{metric="precision", direction="down", cause=~"detector|both"}
          )

      - record: detector_monitor:late
        expr: max by (job) (detector_monitor_late_incidents and on (job, instance) detector_monitor:current)

      - record: detector_monitor:longest_window
        expr: |
          bottomk by (job) (1,
            detector_monitor_window_start_timestamp_seconds and on (job, instance) detector_monitor:current
          )

      - record: detector_monitor:rejected:ratio1h
        expr: |
          max by (job, source) (
            sum by (job, instance, source) (increase(detector_monitor_rejected_total[1h]))
            / (sum by (job, instance, source) (increase(detector_monitor_records_total[1h])) > 0)
          )

      # The quality of detectors. What may change during an alarm is in the annotations, never in the labels.

      - alert: DetectorDegraded
        expr: detector_monitor:degraded
        for: 3m
        labels: {severity: critical, concern: quality}
        annotations:
          summary: >-
            {{ if eq $labels.scope "segment" }}A segment of {{ end }}{{ or $labels.detector $labels.group "The fleet" }}
            has got worse.
          description: &alarms >-
            {{ range printf "max by (metric, direction, cause) (detector_monitor:held{kind='alarm', job=%q, scope=%q, detector=%q, group=%q})"
            $labels.job $labels.scope $labels.detector $labels.group | query | sortByLabel "metric" -}}
            {{ .Labels.metric }} is {{ .Labels.direction }} since {{ humanizeTimestamp .Value }} (cause: {{ .Labels.cause }}).
            {{ end }}The dashboard has the figures.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#detectordegraded'
          dashboard_url: &dashboard >-
            {{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.grafana }}{{ end -}}
            /d/detector-monitor-{{ if $labels.detector }}detector{{ else }}overview{{ end -}}
            ?var-job={{ urlquery $labels.job -}}
            {{ with $labels.detector }}&var-detector={{ urlquery . | reReplaceAll "[+]" "%20" }}{{ end }}
          page_url: &page >-
            {{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.page }}{{ end -}}
            /{{ if $labels.detector }}?detector={{ urlquery $labels.detector -}}
            {{ else if $labels.group }}?group={{ urlquery $labels.group -}}
            {{ else if $labels.scope }}?scope=combined{{ end }}

      - alert: DetectorSilent
        expr: group by (job, scope, detector, group) (detector_monitor:held{kind="silent"})
        for: 2m
        labels: {severity: critical, concern: quality}
        annotations:
          summary: >-
            {{ if eq $labels.scope "segment" }}A segment of {{ end }}{{ or $labels.detector $labels.group "The fleet" }}
            has all but stopped alerting.
          description: *alarms
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#detectorsilent'
          dashboard_url: *dashboard
          page_url: *page

      - alert: BaseRateShifted
        expr: group by (job, scope, detector, group) (detector_monitor:held{metric=~"prevalence|incidents_per_day"})
        for: 3m
        labels: {severity: warning, concern: quality}
        annotations:
          summary: >-
            The base rate of incidents has shifted for
            {{ if eq $labels.scope "segment" }}a segment of {{ end }}{{ or $labels.detector $labels.group "the fleet" }}.
          description: *alarms
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#baserateshifted'
          dashboard_url: *dashboard
          page_url: *page

      # Not a page, since the detector may be blameless. Nor is it passed over, since it may not be.
      - alert: PrecisionFell
        expr: |
          group by (job, scope, detector, group) (
            detector_monitor:held{metric="precision", direction="down", cause=~"unknown|none"}
          ) unless detector_monitor:degraded
        for: 15m
        labels: {severity: warning, concern: quality}
        annotations:
          summary: >-
            The precision of
            {{ if eq $labels.scope "segment" }}a segment of {{ end }}{{ or $labels.detector $labels.group "the fleet" }}
            has fallen, and the labels do not tell why.
          description: *alarms
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#precisionfell'
          dashboard_url: *dashboard
          page_url: *page

      - alert: ObjectiveBreached
        expr: group by (job, scope, detector, group, objective) (detector_monitor:held{objective=~"min_.+"})
        for: 3m
        labels: {severity: warning, concern: quality}
        annotations:
          summary: '{{ or $labels.detector $labels.group "The fleet" }} falls short of its {{ $labels.objective }}.'
          description: The whole 95% interval is below the target.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#objectivebreached'
          dashboard_url: *dashboard
          page_url: *page

      # It needs no confirmations, so a fault in their feed does not mute it.
      - alert: AlertLoadOverCapacity
        expr: group by (job, scope, detector, group) (detector_monitor:held{objective="max_alerts_per_day"})
        for: 3m
        labels: {severity: warning, concern: load}
        annotations:
          summary: '{{ or $labels.detector $labels.group "The fleet" }} raises more alerts than its max_alerts_per_day.'
          description: The whole 95% interval is above the target.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#alertloadovercapacity'
          dashboard_url: *dashboard
          page_url: *page

      # The pipeline. A critical alert here mutes the deployment's quality alerts.

      - alert: MonitorDown
        expr: detector_monitor:deployment unless on (job) detector_monitor_horizon_seconds
        for: 5m
        labels: {severity: critical, concern: pipeline}
        annotations:
          summary: No daemon of {{ $labels.job }} can be scraped.
          description: Its detectors are not being watched.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#monitordown'
          dashboard_url: &pipeline >-
            {{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.grafana }}{{ end -}}
            /d/detector-monitor-pipeline?var-job={{ urlquery $labels.job }}
          page_url: *page

      - alert: MonitorLagging
        expr: group by (job) (detector_monitor_horizon_seconds) unless on (job) detector_monitor:current
        for: 5m
        labels: {severity: critical, concern: pipeline}
        annotations:
          summary: Every daemon of {{ $labels.job }} is more than 20 minutes behind.
          description: >-
            {{ range printf "max by (source) (detector_monitor_source_up{job=%q}) == 0" $labels.job | query -}}
            {{ .Labels.source }} cannot be read. {{ end }}No new alarm can fire until one has caught up.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#monitorlagging'
          dashboard_url: *pipeline
          page_url: *page

      - alert: MonitorReplicaDown
        expr: |
          (group by (job, instance) (up) and on (job) detector_monitor:current) unless detector_monitor:current
        for: 15m
        labels: {severity: warning, concern: pipeline}
        annotations:
          summary: '{{ $labels.instance }} of {{ $labels.job }} is down or behind.'
          description: Another daemon is current, so the alerts still work.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#monitorreplicadown'
          dashboard_url: *pipeline
          page_url: *page

      # `min`: while one daemon hears the feed, its figures are sound.
      - alert: ConfirmationsStalled
        expr: |
          max_over_time(
            min by (job, source) (
              detector_monitor_confirmations_stalled and on (job, instance) detector_monitor:current
            )[10m:1m]
          ) == 1
        for: 1m
        labels: {severity: critical, concern: pipeline}
        annotations:
          summary: The feed {{ $labels.source }} has fallen silent.
          description: The settled figures are held where the silence began.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#confirmationsstalled'
          dashboard_url: *pipeline
          page_url: *page

      # By id, late confirmations go uncounted. By entity they count, but only after their alerts have settled as false.
      - alert: HorizonTooShort
        expr: |
          (
            detector_monitor:late - min_over_time(detector_monitor:late[1d]) >= 10
            unless
            detector_monitor:late - min_over_time(detector_monitor:late[1d]) <= 0.05 * max by (job) (
              detector_combined_incidents_per_day and on (job, instance, window) detector_monitor:longest_window
            )
          )
          or
          max by (job) (
            detector_combined_time_to_confirm_seconds{statistic="p90"}
            and on (job, instance, window) detector_monitor:longest_window
          ) > max by (job) (detector_monitor_horizon_seconds > 0)
        for: 1h
        labels: {severity: warning, concern: pipeline}
        annotations:
          summary: Many confirmations of {{ $labels.job }} come after the horizon.
          description: True alerts settle as false, so precision and prevalence are too low.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#horizontooshort'
          dashboard_url: *pipeline
          page_url: *page

      - alert: RecordsRejected
        expr: detector_monitor:rejected:ratio1h > 0.001
        for: 5m
        labels: {severity: warning, concern: pipeline}
        annotations: &rejected
          summary: Records of {{ $labels.source }} are being rejected.
          description: '{{ humanizePercentage $value }} of the last hour''s records are in no count.'
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#recordsrejected'
          dashboard_url: *pipeline
          page_url: *page

      # One bad record in a quiet hour is a large share, and no reason to wake anyone.
      - alert: ManyRecordsRejected
        expr: |
          detector_monitor:rejected:ratio1h > 0.1
          and max by (job, source) (sum by (job, instance, source) (increase(detector_monitor_rejected_total[1h]))) >= 10
        for: 2m
        labels: {severity: critical, concern: pipeline}
        annotations:
          <<: *rejected
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#manyrecordsrejected'

      - alert: RecordsLost
        expr: max by (job, source) (increase(detector_monitor_lost_records_total[1d])) > 0
        for: 1m
        labels: {severity: warning, concern: pipeline}
        annotations:
          summary: Kafka expired records of {{ $labels.source }} before a daemon had read them.
          description: The counts of that time are incomplete.
          runbook_url: '{{ range printf "detector_monitor:links{job=%q}" $labels.job | query }}{{ .Labels.runbook }}{{ end }}#recordslost'
          dashboard_url: *pipeline
          page_url: *page
