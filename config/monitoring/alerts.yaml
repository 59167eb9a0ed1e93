# A Prometheus rule file. docs/monitoring.md has the runbook, and says how to load the file as a PrometheusRule.
groups:
  - name: gardener-admission-controller
    rules:
      - alert: GardenerAdmissionControllerDown
        expr: absent(up{job="gardener-admission-controller"} == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica answers, so the garden refuses gardenlets and most writes.
          runbook: docs/monitoring.md#gardeneradmissioncontrollerdown

      # Some refusals are normal, so a webhook is compared with its own past.
      - alert: GardenerAdmissionControllerRefusalSpike
        expr: |
          sum by (webhook) (rate(gardener_admission_controller_decisions_total{verdict!="allowed"}[5m])) > 0.2
          unless
          sum by (webhook) (rate(gardener_admission_controller_decisions_total{verdict!="allowed"}[5m]))
            < 3 * sum by (webhook) (rate(gardener_admission_controller_decisions_total{verdict!="allowed"}[6h] offset 1h))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.webhook }} refuses at least three times as much as usual."
          runbook: docs/monitoring.md#gardeneradmissioncontrollerrefusalspike

      - alert: GardenerAdmissionControllerStale
        expr: max by (instance) (gardener_admission_controller_garden_staleness_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has not seen part of the garden for over five minutes."
          runbook: docs/monitoring.md#gardeneradmissioncontrollerstale

      - alert: GardenerAdmissionControllerCertificateExpiring
        expr: min(gardener_admission_controller_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The serving certificate has less than seven days left.
          runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring

      - alert: GardenerAdmissionControllerCertificateExpiring
        expr: min(gardener_admission_controller_certificate_expiry_timestamp_seconds) - time() < 86400
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The serving certificate has less than a day left.
          runbook: docs/monitoring.md#gardeneradmissioncontrollercertificateexpiring

      - alert: GardenerAdmissionControllerHardeningFindings
        expr: sum by (rule, mode) (increase(gardener_admission_controller_hardening_findings_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The rule {{ $labels.rule }} objected to a request, in {{ $labels.mode }} mode.
          runbook: docs/monitoring.md#gardeneradmissioncontrollerhardeningfindings

      - alert: GardenerAdmissionControllerUnknownRequests
        expr: sum(increase(gardener_admission_controller_unknown_requests_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Gardener sends requests that this release has no rule for.
          runbook: docs/monitoring.md#gardeneradmissioncontrollerunknownrequests

      - alert: GardenerAdmissionControllerUnsupportedVersion
        expr: min by (version) (gardener_admission_controller_gardener_version_supported) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: This release is not known to work with Gardener {{ $labels.version }}.
          runbook: docs/monitoring.md#gardeneradmissioncontrollerunsupportedversion
