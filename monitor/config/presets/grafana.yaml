extends: alertmanager
kind: decisions
recognise: [[groupKey, alerts.0.fingerprint, orgId]]
source:
  where: {labels.alertname: {not: [TestAlert]}}
  signature: {header: X-Grafana-Alerting-Signature, separator: ":"}
  fields:
    # A rule that pages for want of data has paged all the same.
    detector:
      when: {labels.alertname: [DatasourceNoData, DatasourceError]}
      then: [labels.rulename, labels.alertname]
      else: labels.alertname
