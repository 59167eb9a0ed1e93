# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one replica is enough, and none is not
    interval: 1m
    input_series:
      - series: 'up{job="gardener-admission-controller",instance="a"}'
        values: 0+0x30
      - series: 'up{job="gardener-admission-controller",instance="b"}'
        values: 1+0x9 0+0x20
    alert_rule_test:
      - {eval_time: 9m, alertname: GardenerAdmissionControllerDown, exp_alerts: []}
      - {eval_time: 12m, alertname: GardenerAdmissionControllerDown, exp_alerts: []}
      - eval_time: 14m
        alertname: GardenerAdmissionControllerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica answers, so the garden refuses gardenlets and most writes.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerdown

  - name: a target that has vanished is down
    interval: 1m
    input_series:
      - series: 'up{job="gardener-admission-controller",instance="a"}'
        values: 1+0x4 stale
      - series: 'up{job="other"}'
        values: 1+0x30
    alert_rule_test:
      - {eval_time: 4m, alertname: GardenerAdmissionControllerDown, exp_alerts: []}
      - eval_time: 9m
        alertname: GardenerAdmissionControllerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica answers, so the garden refuses gardenlets and most writes.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerdown

  - name: a rise is a spike; steady refusals, a trickle and allowed requests are not
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{webhook="/webhooks/auth/seed",verdict="no-opinion",reason="no-path"}'
        values: 0+30x480 14700+300x30
      - series: 'gardener_admission_controller_decisions_total{webhook="/webhooks/auth/shoot",verdict="no-opinion",reason="no-path"}'
        values: 0+600x511
      - series: 'gardener_admission_controller_decisions_total{webhook="/webhooks/audit-policies",verdict="denied",reason="invalid-document"}'
        values: 0+0x480 1+1x30
      - series: 'gardener_admission_controller_decisions_total{webhook="/webhooks/update-restriction",verdict="allowed",reason="exempt"}'
        values: 0+0x480 600+600x30
    alert_rule_test:
      - {eval_time: 480m, alertname: GardenerAdmissionControllerRefusalSpike, exp_alerts: []}
      - {eval_time: 485m, alertname: GardenerAdmissionControllerRefusalSpike, exp_alerts: []}
      - eval_time: 500m
        alertname: GardenerAdmissionControllerRefusalSpike
        exp_alerts:
          - exp_labels: {severity: warning, webhook: /webhooks/auth/seed}
            exp_annotations:
              summary: /webhooks/auth/seed refuses at least three times as much as usual.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerrefusalspike

  - name: a webhook with no past can spike
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{webhook="/webhooks/admission/seedrestriction",verdict="denied",reason="not-own"}'
        values: 0+60x30
    alert_rule_test:
      - eval_time: 20m
        alertname: GardenerAdmissionControllerRefusalSpike
        exp_alerts:
          - exp_labels: {severity: warning, webhook: /webhooks/admission/seedrestriction}
            exp_annotations:
              summary: /webhooks/admission/seedrestriction refuses at least three times as much as usual.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerrefusalspike

  - name: a long gap in any kind is stale, and a short one is not
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_garden_staleness_seconds{instance="a",kind="Shoot"}'
        values: 0+60x10 0+0x5
      - series: 'gardener_admission_controller_garden_staleness_seconds{instance="a",kind="Seed"}'
        values: 0+0x16
      - series: 'gardener_admission_controller_garden_staleness_seconds{instance="b",kind="Shoot"}'
        values: 0 60 120 0+0x13
    alert_rule_test:
      - {eval_time: 5m, alertname: GardenerAdmissionControllerStale, exp_alerts: []}
      - eval_time: 8m
        alertname: GardenerAdmissionControllerStale
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a has not seen part of the garden for over five minutes.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerstale
      - {eval_time: 12m, alertname: GardenerAdmissionControllerStale, exp_alerts: []}

  - name: the oldest certificate counts, from seven days before its end
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{instance="a"}'
        values: 605400+0x30
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{instance="b"}'
        values: 9000000+0x30
    alert_rule_test:
      - {eval_time: 9m, alertname: GardenerAdmissionControllerCertificateExpiring, exp_alerts: []}
      - eval_time: 20m
        alertname: GardenerAdmissionControllerCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The serving certificate has less than seven days left.
              runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring

  - name: the last day is critical
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{instance="a"}'
        values: 87000+0x30
    alert_rule_test:
      - eval_time: 9m
        alertname: GardenerAdmissionControllerCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The serving certificate has less than seven days left.
              runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring
      - eval_time: 20m
        alertname: GardenerAdmissionControllerCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The serving certificate has less than seven days left.
              runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The serving certificate has less than a day left.
              runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring

  - name: one finding shows for an hour
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_hardening_findings_total{mode="audit",rule="own-objects"}'
        values: 0+0x9 1+0x80
      - series: 'gardener_admission_controller_hardening_findings_total{mode="enforce",rule="pinned-selectors"}'
        values: 0+0x90
    alert_rule_test:
      - {eval_time: 9m, alertname: GardenerAdmissionControllerHardeningFindings, exp_alerts: []}
      - eval_time: 11m
        alertname: GardenerAdmissionControllerHardeningFindings
        exp_alerts:
          - exp_labels: {severity: warning, mode: audit, rule: own-objects}
            exp_annotations:
              summary: The rule own-objects objected to a request, in audit mode.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerhardeningfindings
      - {eval_time: 75m, alertname: GardenerAdmissionControllerHardeningFindings, exp_alerts: []}

  - name: one unknown request shows for an hour
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_unknown_requests_total'
        values: 0+0x9 1+0x80
    alert_rule_test:
      - {eval_time: 9m, alertname: GardenerAdmissionControllerUnknownRequests, exp_alerts: []}
      - eval_time: 11m
        alertname: GardenerAdmissionControllerUnknownRequests
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Gardener sends requests that this release has no rule for.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerunknownrequests
      - {eval_time: 75m, alertname: GardenerAdmissionControllerUnknownRequests, exp_alerts: []}

  - name: an upgrade out of the range is noticed
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_gardener_version_supported{version="v1.151.2"}'
        values: 1+0x9 stale
      - series: 'gardener_admission_controller_gardener_version_supported{version="v1.152.0"}'
        values: _x10 0+0x20
    alert_rule_test:
      - {eval_time: 9m, alertname: GardenerAdmissionControllerUnsupportedVersion, exp_alerts: []}
      - eval_time: 16m
        alertname: GardenerAdmissionControllerUnsupportedVersion
        exp_alerts:
          - exp_labels: {severity: warning, version: v1.152.0}
            exp_annotations:
              summary: This release is not known to work with Gardener v1.152.0.
              runbook: docs/monitoring.md#gardeneradmissioncontrollerunsupportedversion
