package installer_test

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestSeedIsHealthyOnlyWithItsNewPods(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedWithoutIstio, "apply")
	o.freeze(true)
	const deployment, pod = "Deployment seed/kube-state-metrics", "Pod seed/new"
	// The condition Available stays True throughout.
	expect := func(name, status, obstacle string) {
		t.Helper()
		must(t, runtimeCluster.patch(name, "status: "+status, "status"))
		contains(t, o.run(2, seedWithoutIstio, "apply", "--timeout=1ms"),
			"kube-state-metrics is not healthy after 1ms:\n  "+deployment+": "+obstacle+"\n")
	}
	expect(deployment, "{replicas: 2}", "old pods left: 1")
	const none = "0 of 1 replicas are available"
	expect(deployment, "{replicas: 1, readyReplicas: 0, availableReplicas: 0}", none)
	runtimeCluster.create(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: i}]},
  metadata: {namespace: seed, name: new, labels: {component: kube-state-metrics, type: seed}}}`)
	expect(pod, `{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes}]}`,
		none+"; pod new has condition PodScheduled False: Unschedulable: no nodes")
	expect(pod, "{containerStatuses: [{name: c, state: {waiting: {reason: ImagePullBackOff, message: no such tag}}}]}",
		none+"; pod new waits for container c: ImagePullBackOff: no such tag")
	expect(pod, `{containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}},
  lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: its log}}}]}`,
		none+"; pod new waits for container c: CrashLoopBackOff (last exit code 137: OOMKilled)")
	expect(deployment, `{replicas: 0, updatedReplicas: 0, conditions: [{type: Available, status: "True"},
  {type: ReplicaFailure, status: "True", reason: FailedCreate, message: exceeded quota}]}`,
		"0 of 1 replicas are updated; a pod cannot be created: FailedCreate: exceeded quota")
}

func requestToken(t *testing.T, lifetime time.Duration, audiences ...string) string {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds())), Audiences: audiences},
	}
	granted, err := kubernetes.NewForConfigOrDie(virtualCluster.config).CoreV1().ServiceAccounts("kube-system").
		CreateToken(background, "gardener-apiserver", request, metav1.CreateOptions{})
	must(t, err)
	return granted.Status.Token
}

func TestDiffJudgesTheToken(t *testing.T) {
	g := newGarden(t)
	file := g.installAs(secondRelease)
	forged := requestToken(t, 90*24*time.Hour)
	for token, problem := range map[string]string{
		requestToken(t, 2*time.Hour):                  "expires at ",
		requestToken(t, 90*24*time.Hour, "elsewhere"): "is refused",
		forged[:len(forged)-8] + "AAAAAAAA":           "is refused",
	} {
		must(t, runtimeCluster.patch(g.name("Secret", "shoot-access-gardener-apiserver"),
			fmt.Sprintf("data: {token: %s}", base64.StdEncoding.EncodeToString([]byte(token)))))
		contains(t, g.run(1, file, "diff"), "the server's token for the virtual cluster "+problem)
		g.wroteNothing()
		g.run(0, file, "apply")
		g.run(0, file, "diff")
	}
	g.expectNoSecretIn(g.transcript.String())
}
