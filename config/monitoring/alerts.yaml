# A Prometheus rule file. docs/monitoring.md has the runbook, and says how to load the file and where to point its links.
groups:
  - name: gardener-admission-controller
    rules:
      - alert: GardenerAdmissionControllerDown
        expr: absent(up{job="gardener-admission-controller"} == 1)
        for: 3m
        labels: {severity: critical, topology: garden}
        annotations:
          summary: No replica answers, so the garden refuses the requests that depend on one.
          description: >-
            No replica could be scraped for three minutes. Look at the pods' events and logs, and roll back if a new
            image or value caused it.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerdown

      # Some refusals are normal, so a webhook is compared with its own past. Just after a swap there is none.
      - alert: GardenerAdmissionControllerRefusalSpike
        expr: |
          sum by (webhook) (rate(gardener_admission_controller_decisions_total{job="gardener-admission-controller",verdict!="allowed"}[5m])) > 0.2
          and on () count(gardener_admission_controller_decisions_total{job="gardener-admission-controller"} offset 75m)
          unless sum by (webhook) (rate(gardener_admission_controller_decisions_total{job="gardener-admission-controller",verdict!="allowed"}[5m]))
            < 3 * avg_over_time(sum by (webhook) (rate(gardener_admission_controller_decisions_total{job="gardener-admission-controller",verdict!="allowed"}[5m]))[6h:5m] offset 1h)
        for: 10m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: "{{ $labels.webhook }} refuses at least three times as much as usual."
          description: Find the reason in the dashboard's panel Refusals, and the user in the log.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerrefusalspike

      - alert: GardenerAdmissionControllerNoRule
        expr: |
          sum by (webhook) (increase(
            gardener_admission_controller_decisions_total{job="gardener-admission-controller",reason=~"no-rule|wrong-verb|wrong-subresource"}[30m])) > 2
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: A client keeps asking {{ $labels.webhook }} for a permission that this release does not know.
          description: >-
            The requests are refused. If Gardener was just upgraded, its gardenlets may need a new permission; roll
            back. The log names the client.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollernorule

      - alert: GardenerAdmissionControllerSlow
        expr: |
          histogram_quantile(0.99, sum by (webhook, le) (
            rate(controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller"}[5m]))) > 1
        for: 10m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: More than one in a hundred requests to {{ $labels.webhook }} take over a second.
          description: >-
            The API servers give up after 10 s and refuse the request. Look at the pods' CPU, and at how fast the garden
            answers live reads.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerslow

      - alert: GardenerAdmissionControllerStale
        expr: max by (instance) (gardener_admission_controller_garden_staleness_seconds{job="gardener-admission-controller"}) > 150
        for: 1m
        labels: {severity: critical, topology: garden}
        annotations:
          summary: "{{ $labels.instance }} has not seen part of the garden for over three minutes."
          description: >-
            It answers from what it last saw; authorizers stop handing out credentials after five minutes. The log gives
            the cause. Do not restart the pods, since a new one cannot become ready.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerstale

      - alert: GardenerAdmissionControllerCertificateExpiring
        expr: min(gardener_admission_controller_certificate_expiry_timestamp_seconds{job="gardener-admission-controller"}) - time() < 7 * 86400
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: The serving certificate has less than seven days left.
          description: >-
            The API servers will refuse to connect once it has expired. Find out why its issuer has not renewed it.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollercertificateexpiring

      - alert: GardenerAdmissionControllerCertificateExpiring
        expr: min(gardener_admission_controller_certificate_expiry_timestamp_seconds{job="gardener-admission-controller"}) - time() < 86400
        for: 5m
        labels: {severity: critical, topology: garden}
        annotations:
          summary: The serving certificate has less than a day left.
          description: The API servers will refuse to connect once it has expired. Renew it now.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollercertificateexpiring

      # The second half is for a client's first finding, with which its series starts.
      - alert: GardenerAdmissionControllerHardeningFindings
        expr: |
          sum by (client, rule) (increase(gardener_admission_controller_hardening_findings_by_client_total{job="gardener-admission-controller"}[1h])) > 0
          or sum by (client, rule) (
            gardener_admission_controller_hardening_findings_by_client_total{job="gardener-admission-controller"}
            unless gardener_admission_controller_hardening_findings_by_client_total{job="gardener-admission-controller"} offset 1h)
        labels: {severity: warning, topology: garden}
        annotations:
          summary: The rule {{ $labels.rule }} objected to a request of {{ $labels.client }}.
          description: >-
            The log says who sent what. Either a genuine client needs an exception, or a client is compromised.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerhardeningfindings

      - alert: GardenerAdmissionControllerNotEnforcing
        expr: count(max by (rule) (gardener_admission_controller_hardening_rule_mode{job="gardener-admission-controller",mode="audit"}) == 1)
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: "{{ $value }} hardening rules only audit, so seeds are not isolated."
          description: The command status names them. Remove their modes from the settings.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollernotenforcing

      - alert: GardenerAdmissionControllerBlanketException
        expr: max by (rule) (gardener_admission_controller_hardening_blanket_exception{job="gardener-admission-controller"}) == 1
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: An exception to the rule {{ $labels.rule }} matches every client, so seeds are not isolated.
          description: Narrow it to the extension or the seed that needs it.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerblanketexception

      - alert: GardenerAdmissionControllerAuditsSkipped
        expr: sum by (rule) (increase(gardener_admission_controller_hardening_skipped_total{job="gardener-admission-controller"}[1h])) > 0
        labels: {severity: warning, topology: garden}
        annotations:
          summary: The rule {{ $labels.rule }} could not audit some requests, so findings may be missing.
          description: Its live reads failed, or were over the rate limit. A client may be hiding a request among many.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerauditsskipped

      - alert: GardenerAdmissionControllerSettingsBroken
        expr: min(gardener_admission_controller_settings_valid{job="gardener-admission-controller"}) == 0
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: The ConfigMap kube-system/garden-admission is broken, so its settings are not in force.
          description: >-
            Each pod keeps its last good settings, and a new pod enforces every rule. The log names the mistake.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollersettingsbroken

      - alert: GardenerAdmissionControllerUnknownRequests
        expr: sum(increase(gardener_admission_controller_unknown_requests_total[1h])) > 0
        labels: {severity: warning, topology: garden}
        annotations:
          summary: Gardener sends admission requests that this release has no rule for.
          description: By default they are refused. Allow them in the settings, move to a newer release, or roll back.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerunknownrequests

      - alert: GardenerAdmissionControllerUnsupportedVersion
        expr: min by (version) (gardener_admission_controller_gardener_version_supported{job="gardener-admission-controller"}) == 0
        for: 5m
        labels: {severity: warning, topology: garden}
        annotations:
          summary: This release is not known to work with Gardener {{ $labels.version }}.
          description: >-
            Its gardenlets may need permissions that this release lacks. Run shadow mode, or move to a matching release.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollerunsupportedversion

      # The second half is for a difference that came before a new pod's first scrape.
      - alert: GardenerAdmissionControllerShadowDifference
        expr: |
          sum by (endpoint) (increase(gardener_admission_controller_shadow_comparisons_total{result="unexplained"}[1h])) > 0
          or sum by (endpoint) (
            gardener_admission_controller_shadow_comparisons_total{result="unexplained"} > 0
            unless gardener_admission_controller_shadow_comparisons_total offset 1h)
        labels: {severity: warning, topology: garden}
        annotations:
          summary: Our answer at {{ $labels.endpoint }} differed from that of Gardener's controller, for no known cause.
          description: >-
            Nobody was affected, since Gardener's controller answers. Do not leave shadow mode before the log's line
            "Unexplained difference" is understood.
          runbook_url: https://docs.example.org/monitoring.md#gardeneradmissioncontrollershadowdifference
