package commands_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/cli/compare"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/test/internal/controlplane"
	"example.com/garden-admission/test/internal/rig"
)

func TestOnALiveGarden(t *testing.T) {
	gardeners := rig.NewServer(t, "")
	garden := rig.StartGarden(t, rig.AuthorizerChain(t, gardeners.URL, gardeners.CertDir, 30*time.Second))
	garden.Put(t, sample.Garden())
	garden.AwaitCaches(t)
	gardeners.Section("gardenClientConnection")["kubeconfig"] = garden.Kubeconfig
	gardeners.Section("hardening")["mode"] = "audit"
	gardeners.Start(t).WaitReady(t)
	live := " --kubeconfig=" + garden.Kubeconfig

	t.Run("recipes", func(t *testing.T) {
		followRecipes(t, live[1:], "would block", "Blocked in") // the API server adds to each object's metadata
		newTerminal(t).expect("gac sizes --resource shoots --limit 700"+live, 0, "of 6 objects",
			"Blocked in the project shop")
		newTerminal(t).expect("gac sizes --resource shoots --seed aws-ue"+live, 2, `did you mean "aws-eu"?`)
		newTerminal(t).expect("gac sizes"+live, 0, "Largest objects", "!Not read")
	})

	t.Run("the documented dump gives the live answer", func(t *testing.T) {
		term := newTerminal(t)
		tools, err := controlplane.Assets()
		rig.Must(t, err)
		dump := regexp.MustCompile("(?s)kubectl get -A.*?\n```").FindString(page(t, "commands.md"))
		term.expect("export KUBECONFIG="+garden.Kubeconfig+"\n"+tools+string(os.PathSeparator)+dump[:len(dump)-3], 0)
		var fromDump, fromGarden query.Reach
		term.decode("gac reach --seed aws-eu --garden dump.json", &fromDump)
		term.decode("KUBECONFIG="+garden.Kubeconfig+" gac reach --seed aws-eu", &fromGarden)
		for i := range fromGarden.Objects {
			fromGarden.Objects[i].Absent = false // which no dump can know
		}
		// The dump holds no Secrets, and so none that only its label grants. It has to say so.
		fromGarden.Objects = slices.DeleteFunc(fromGarden.Objects, func(object query.Reached) bool {
			return object.Granted && object.Name == "internal-domain" && slices.Contains(fromDump.MissingKinds, "secrets")
		})
		if len(fromDump.Objects) == 0 || fmt.Sprint(fromDump.Objects) != fmt.Sprint(fromGarden.Objects) {
			t.Errorf("the dump gives %v, and the garden %v", fromDump.Objects, fromGarden.Objects)
		}
	})

	t.Run("a user who may not read is told so", func(t *testing.T) {
		_, kubeconfig := garden.AddUser(t, "stranger")
		newTerminal(t).expect("gac reach --seed aws-eu --kubeconfig "+kubeconfig, 2, "forbidden")
		newTerminal(t).expect("gac sizes --kubeconfig "+kubeconfig, 2, "forbidden")
	})

	t.Run("the plan leaves out what does not exist", func(t *testing.T) {
		garden.Put(t, rig.YAML(logins))
		term, want := newTerminal(t), maps.Clone(stepsOfAWS)
		want["Secret garden-shop/checkout.monitoring"], want["ShootState garden-shop/checkout"] = 0, 0
		var got planned
		term.decode("gac reach --seed aws-eu"+live, &got)
		expectSteps(t, got.Plan, want)
		names := fmt.Sprint(got.Credentials)
		if strings.Contains(names, "monitoring") || !strings.Contains(names, "ssh-keypair") {
			t.Errorf("got %s", names)
		}
		term.expect("gac reach --seed aws-eu --objects"+live, 0, "absent", "!checkout.monitoring")
		term.expect("gac reach"+live, 0, "garden/internal-domain", "!monitoring", "!may not exist",
			"You may not list workloadidentities")
	})

	t.Run("RBAC", func(t *testing.T) {
		garden.Put(t, rig.YAML(logins+`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: peek, namespace: garden-shop},
 rules: [{apiGroups: [""], resources: [secrets], resourceNames: [unused], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: peek, namespace: garden-shop},
 roleRef: {kind: Role, name: peek}, subjects: [{kind: User, name: "gardener.cloud:system:seed:aws-eu"},
 {kind: ServiceAccount, name: extension-dns, namespace: seed-gcp-us}]}`))
		term, unused := newTerminal(t), " get secret unused -n garden-shop"+live
		term.expect("for i in {1..100}; do gac explain --seed aws-eu"+unused+" > out && break; done; cat out", 0,
			"Allowed", `RoleBinding "peek/garden-shop"`, "RBAC is included", "!left out")
		term.expect("gac who-can"+unused, 0, "1 seed and 0 shoots", "aws-eu  rbac", "seed-gcp-us:extension-dns  rbac")
		term.expect("gac explain --seed gcp-us"+unused, 1, "Seeds that may: aws-eu\n")
		term.expect("gac explain --seed gcp-us --hardening enforce delete secret unused -n garden-shop"+live, 1,
			"The garden allows more")

		_, reader := garden.AddUser(t, "reader")
		name := metav1.ObjectMeta{Name: "reader"}
		rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}}}}))
		rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{ObjectMeta: name,
			RoleRef:  rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"},
			Subjects: []rbacv1.Subject{{Kind: "User", Name: "reader"}}}))
		garden.AwaitRBAC(t, rig.User{Username: "reader"}, gardener.Projects)
		term.expect("gac who-can"+unused+" --kubeconfig "+reader, 0, "could not be asked about RBAC", "RBAC is left out")
	})

	t.Run("compare", func(t *testing.T) {
		name := metav1.ObjectMeta{Name: "seeds-read-projects"}
		rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{gardener.CoreGroup}, Resources: []string{"projects"}, Verbs: []string{"get", "list"}},
		}}))
		rig.Must(t, garden.Admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
			Subjects: []rbacv1.Subject{{Kind: "Group", Name: gardener.SeedsGroup}},
		}))
		garden.AwaitRBAC(t, rig.Gardenlet("gcp-us"), gardener.Projects)
		term, command := newTerminal(t), "gac compare --rate 1000 --pause 10ms"+live
		recorded := func() (sum float64) {
			for _, metric := range []string{"decisions_total", "hardening_findings_total"} {
				count, _ := gardeners.Metric(t, telemetry.Prefix+metric)
				sum += count
			}
			return sum
		}
		before := recorded()
		term.expect(command+" --hardening audit --questions 600", 0, "No differences", "Asked 600;", "!left out 0 ",
			"Gardener v1.150.0 is supported", "for which --questions left no room")

		var c compare.Comparison
		term.decode(command+" --hardening enforce --seed gcp-us", &c)
		var causes []string
		for _, group := range c.Groups {
			causes = append(causes, group.Sort+" "+group.Name)
		}
		if !c.Live || !slices.Contains(causes, "hardening related-deletes") || !strings.HasPrefix(causes[0], "hardening") ||
			!strings.HasPrefix(garden.Controller.Host, c.Server) || c.Server == "" ||
			!slices.Contains(c.Coverage.WithoutRule, "pods/exec") {
			t.Errorf("got %q on %s, about %q", causes, c.Server, c.Coverage.WithoutRule)
		}
		if after := recorded(); after != before {
			t.Errorf("the server counts %v of the questions as the clients' own", after-before)
		}

		rig.Must(t, gardeners.Process.Kill())
		gardeners.Wait(t)
		term.expect(command+" --questions 6 --seed gcp-us --fail-on unexplained", 1, "Unexplained, error", "allowed nothing",
			"!Correction")
	})
}
