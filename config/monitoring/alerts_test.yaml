# promtool test rules alerts_test.yaml
# The tests look at the series ALERTS, so that they need not repeat the annotations.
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
    promql_expr_test:
      - expr: &firing0
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerDown",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *firing0, eval_time: 12m, exp_samples: []}
      - {expr: *firing0, eval_time: 14m, exp_samples: [{labels: '{severity="critical"}', value: 1}]}

  - name: a target that has vanished is down
    interval: 1m
    input_series:
      - series: 'up{job="gardener-admission-controller",instance="a"}'
        values: 1+0x4 stale
      - series: 'up{job="other"}'
        values: 1+0x30
    promql_expr_test:
      - expr: &firing1
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerDown",alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - {expr: *firing1, eval_time: 9m, exp_samples: [{labels: '{severity="critical"}', value: 1}]}

  - name: a rise is a spike; steady refusals, a trickle and allowed requests are not
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/seed",verdict="no-opinion",reason="no-path"}'
        values: 0+30x480 14700+300x30
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/shoot",verdict="no-opinion",reason="no-path"}'
        values: 0+600x511
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/audit-policies",verdict="denied",reason="invalid-document"}'
        values: 0+0x480 1+1x30
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/update-restriction",verdict="allowed",reason="exempt"}'
        values: 0+0x480 600+600x30
    promql_expr_test:
      - expr: &firing2
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerRefusalSpike",alertstate="firing"})
        eval_time: 480m
        exp_samples: []
      - {expr: *firing2, eval_time: 485m, exp_samples: []}
      - {expr: *firing2, eval_time: 500m, exp_samples: [{labels: '{severity="warning",webhook="/webhooks/auth/seed"}', value: 1}]}

  - name: steady refusals are no spike on the day of the swap, while the history is absent or short
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/seed",verdict="no-opinion",reason="no-path"}'
        values: 0+600x200
    promql_expr_test:
      - expr: &firing3
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerRefusalSpike",alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - {expr: *firing3, eval_time: 70m, exp_samples: []}
      - {expr: *firing3, eval_time: 86m, exp_samples: []}
      - {expr: *firing3, eval_time: 95m, exp_samples: []}
      - {expr: *firing3, eval_time: 180m, exp_samples: []}

  - name: a webhook that never refused can spike
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/admission/seedrestriction",verdict="allowed",reason="passed"}'
        values: 0+60x130
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/admission/seedrestriction",verdict="denied",reason="not-own"}'
        values: _x100 0+60x30
    promql_expr_test:
      - expr: &firing4
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerRefusalSpike",alertstate="firing"})
        eval_time: 120m
        exp_samples: [{labels: '{severity="warning",webhook="/webhooks/admission/seedrestriction"}', value: 1}]

  - name: a client that retries what has no rule is noticed, and one attempt is not
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/seed",verdict="no-opinion",reason="wrong-subresource"}'
        values: 1+1x30
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/shoot",verdict="no-opinion",reason="no-rule"}'
        values: 1+0x9 2+0x20
      - series: 'gardener_admission_controller_decisions_total{job="gardener-admission-controller",webhook="/webhooks/auth/shoot",verdict="no-opinion",reason="no-path"}'
        values: 0+60x30
    promql_expr_test:
      - expr: &firing5
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerNoRule",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{severity="warning",webhook="/webhooks/auth/seed"}', value: 1}]

  - name: five slow requests in a hundred are too many, and one in a thousand is not
    interval: 1m
    input_series:
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="a",le="1"}'
        values: 0+95x30
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="a",le="10"}'
        values: 0+100x30
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="a",le="+Inf"}'
        values: 0+100x30
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="b",le="1"}'
        values: 0+999x30
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="b",le="10"}'
        values: 0+1000x30
      - series: 'controller_runtime_webhook_latency_seconds_bucket{job="gardener-admission-controller",webhook="b",le="+Inf"}'
        values: 0+1000x30
    promql_expr_test:
      - expr: &firing6
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerSlow",alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - {expr: *firing6, eval_time: 20m, exp_samples: [{labels: '{severity="warning",webhook="a"}', value: 1}]}

  - name: a long gap in any kind is stale, and a short one is not
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_garden_staleness_seconds{job="gardener-admission-controller",instance="a",kind="Shoot"}'
        values: 0+60x10 0+0x5
      - series: 'gardener_admission_controller_garden_staleness_seconds{job="gardener-admission-controller",instance="a",kind="Seed"}'
        values: 0+0x16
      - series: 'gardener_admission_controller_garden_staleness_seconds{job="gardener-admission-controller",instance="b",kind="Shoot"}'
        values: 0 60 120 0+0x13
    promql_expr_test:
      - expr: &firing7
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerStale",alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - {expr: *firing7, eval_time: 4m, exp_samples: [{labels: '{severity="critical",instance="a"}', value: 1}]}
      - {expr: *firing7, eval_time: 12m, exp_samples: []}

  - name: the oldest certificate counts, from seven days before its end
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{job="gardener-admission-controller",instance="a"}'
        values: 605400+0x30
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{job="gardener-admission-controller",instance="b"}'
        values: 9000000+0x30
    promql_expr_test:
      - expr: &firing8
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerCertificateExpiring",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *firing8, eval_time: 20m, exp_samples: [{labels: '{severity="warning"}', value: 1}]}

  - name: the last day is critical
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_certificate_expiry_timestamp_seconds{job="gardener-admission-controller",instance="a"}'
        values: 87000+0x30
    promql_expr_test:
      - expr: &firing9
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerCertificateExpiring",alertstate="firing"})
        eval_time: 9m
        exp_samples: [{labels: '{severity="warning"}', value: 1}]
      - {expr: *firing9, eval_time: 20m, exp_samples: [{labels: '{severity="warning"}', value: 1}, {labels: '{severity="critical"}', value: 1}]}

  - name: one finding shows for an hour
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_hardening_findings_by_client_total{job="gardener-admission-controller",client="a",rule="own-objects"}'
        values: _x10 1+0x70 2+0x9
    promql_expr_test:
      - expr: &firing10
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerHardeningFindings",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *firing10, eval_time: 11m, exp_samples: [{labels: '{severity="warning",client="a",rule="own-objects"}', value: 1}]}
      - {expr: *firing10, eval_time: 75m, exp_samples: []}
      - {expr: *firing10, eval_time: 85m, exp_samples: [{labels: '{severity="warning",client="a",rule="own-objects"}', value: 1}]}

  - name: one replica that audits a rule is noticed, and so is an exception for everyone
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_hardening_rule_mode{job="gardener-admission-controller",instance="a",mode="audit",rule="own-objects"}'
        values: 0+0x9 1+0x20
      - series: 'gardener_admission_controller_hardening_rule_mode{job="gardener-admission-controller",instance="b",mode="enforce",rule="own-objects"}'
        values: 1+0x30
      - series: 'gardener_admission_controller_hardening_blanket_exception{job="gardener-admission-controller",rule="plain-secrets"}'
        values: 0+0x9 1+0x20
    promql_expr_test:
      - expr: &auditing
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerNotEnforcing",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *auditing, eval_time: 17m, exp_samples: [{labels: '{severity="warning"}', value: 1}]}
      - expr: &blanket
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerBlanketException",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *blanket, eval_time: 17m, exp_samples: [{labels: '{severity="warning",rule="plain-secrets"}', value: 1}]}

  - name: one skipped audit shows for an hour
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_hardening_skipped_total{job="gardener-admission-controller",rule="related-deletes"}'
        values: 0+0x9 1+0x80
    promql_expr_test:
      - expr: &skipped
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerAuditsSkipped",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *skipped, eval_time: 11m, exp_samples: [{labels: '{severity="warning",rule="related-deletes"}', value: 1}]}
      - {expr: *skipped, eval_time: 75m, exp_samples: []}

  - name: settings that stay broken are noticed
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_settings_valid{job="gardener-admission-controller"}'
        values: 1 0 0 1+0x6 0+0x10 1+0x5
    promql_expr_test:
      - expr: &firing11
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerSettingsBroken",alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - {expr: *firing11, eval_time: 17m, exp_samples: [{labels: '{severity="warning"}', value: 1}]}
      - {expr: *firing11, eval_time: 23m, exp_samples: []}

  - name: one unknown request shows for an hour
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_unknown_requests_total{job="gardener-admission-controller"}'
        values: 0+0x9 1+0x80
    promql_expr_test:
      - expr: &firing12
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerUnknownRequests",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *firing12, eval_time: 11m, exp_samples: [{labels: '{severity="warning"}', value: 1}]}
      - {expr: *firing12, eval_time: 75m, exp_samples: []}

  - name: an upgrade out of the range is noticed
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_gardener_version_supported{job="gardener-admission-controller",version="v1.155.2"}'
        values: 1+0x9 stale
      - series: 'gardener_admission_controller_gardener_version_supported{job="gardener-admission-controller",version="v1.156.0"}'
        values: _x10 0+0x20
    promql_expr_test:
      - expr: &firing13
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerUnsupportedVersion",alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - {expr: *firing13, eval_time: 16m, exp_samples: [{labels: '{severity="warning",version="v1.156.0"}', value: 1}]}

  - name: one unexplained difference shows for an hour, even from before the first scrape
    interval: 1m
    input_series:
      - series: 'gardener_admission_controller_shadow_comparisons_total{job="gardener-admission-controller",endpoint="a",result="unexplained"}'
        values: 0+0x69 1+0x80
      - series: 'gardener_admission_controller_shadow_comparisons_total{job="gardener-admission-controller",endpoint="b",result="unexplained"}'
        values: 1+0x150
      - series: 'gardener_admission_controller_shadow_comparisons_total{job="gardener-admission-controller",endpoint="c",result="unexplained"}'
        values: 0+0x150
      - series: 'gardener_admission_controller_shadow_comparisons_total{job="gardener-admission-controller",endpoint="c",result="hardening"}'
        values: 0+1x150
    promql_expr_test:
      - expr: &firing14
          sum without (alertname, alertstate, topology)
          (ALERTS{alertname="GardenerAdmissionControllerShadowDifference",alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{severity="warning",endpoint="b"}', value: 1}]
      - {expr: *firing14, eval_time: 75m, exp_samples: [{labels: '{severity="warning",endpoint="a"}', value: 1}]}
      - {expr: *firing14, eval_time: 140m, exp_samples: []}
