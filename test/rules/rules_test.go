package rules_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

// unevenGarden also has what the cache cannot show: source- entries too new for it, and an object that cannot be read.
type unevenGarden struct{ *manifest.Snapshot }

func (g unevenGarden) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key,
	extent state.Extent) ([]byte, error) {
	switch {
	case key.Name == "unreadable":
		return nil, errors.New("the read failed")
	case resource == gardener.BackupEntries && (key.Name == "source-app" || key.Name == "source-other"):
		return []byte("{}"), nil
	}
	return g.Snapshot.Get(ctx, resource, key, extent)
}

// Permits knows one user who may list all Secrets, by all that a review says of a user.
func (unevenGarden) Permits(_ context.Context, review authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	if review.User == "unanswered" {
		return false, errors.New("the review failed")
	}
	return reflect.DeepEqual(review, authorizationv1.SubjectAccessReviewSpec{
		User: "operator", UID: "uid-operator", Groups: []string{"operators"},
		Extra:              map[string]authorizationv1.ExtraValue{"scopes": {"all"}},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: "secrets"},
	}), nil
}

func loadGarden(t *testing.T) unevenGarden { return scenario{}.load(t) }

// counters gives each of our counters' series, as "name label label…".
func counters(t *testing.T) map[string]float64 {
	families, err := metrics.Registry.Gather()
	rig.Must(t, err)
	values := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			key, ours := strings.CutPrefix(family.GetName(), "gardener_admission_controller_")
			for _, label := range series.GetLabel() {
				key += " " + label.GetValue()
			}
			if ours && series.Counter != nil {
				values[key] = series.GetCounter().GetValue()
			}
		}
	}
	return values
}

type observation struct {
	// verdict is written as ruleCase.Want is.
	verdict, said, log string
	// counted has a line for each series that went up by one.
	counted string
}

// observe runs on a fake clock, so that no deadline passes because the machine is slow.
func observe(t *testing.T, c ruleCase, garden *state.Garden, live state.Live, settings string) (o observation) {
	synctest.Test(t, func(t *testing.T) { o = ask(t, c, garden, live, settings) })
	return o
}

func ask(t *testing.T, c ruleCase, garden *state.Garden, live state.Live, settings string) (o observation) {
	cfg, _, err := config.Parse([]byte(header+settings+"\n"+c.Config), config.Overrides{})
	rig.Must(t, err)
	log := funcr.New(func(_, line string) { o.log += line + "\n" }, funcr.Options{Verbosity: 9})
	caller, before := rig.InProcess(endpoints.New(cfg, garden, live, log).Handler(nil)), counters(t)
	o.verdict = "allowed"
	if c.To == "" {
		status := caller.Authorize(t, c.path(), c.review())
		if o.said = status.Reason + status.EvaluationError; status.EvaluationError != "" {
			o.verdict = "error"
		} else if !status.Allowed {
			o.verdict = "no-opinion"
		}
	} else {
		response := caller.Admit(t, c.path(), c.review())
		if o.said = response.Result.Message + strings.Join(response.Warnings, "\n") +
			string(response.Patch); !response.Allowed {
			o.verdict = fmt.Sprint(response.Result.Code)
		}
	}
	for series, value := range counters(t) {
		if value == before[series]+1 {
			o.counted += series + "\n"
			if words := strings.Fields(series); words[0] == "decisions_total" {
				o.verdict += " " + words[1]
			}
		}
	}
	return o
}

// modes gives the settings that a case runs with, and whether each enforces its finding.
func (c ruleCase) modes() map[string]bool {
	var also string
	for _, rule := range c.Also {
		also += string(rule) + ": audit, "
	}
	block := func(mode, rules string) string { return "hardening: {" + mode + "rules: {" + also + rules + "}}" }
	modes := map[string]bool{
		block("", ""): true, block("mode: audit, ", ""): false,
	}
	if c.Finding != "" {
		modes[block("mode: enforce, ", string(c.Finding)+": audit")] = false
	}
	return modes
}

func TestScenariosInEveryMode(t *testing.T) {
	for name, s := range scenarios(t) {
		garden := s.load(t)
		for _, c := range s.Cases {
			for settings, enforced := range c.modes() {
				o := observe(t, c, garden.Garden, garden, settings)
				for problem, present := range problems(c, o, enforced) {
					if present {
						t.Errorf("%s: %v, with %q: %s; got %+v", name, c, settings, problem, o)
					}
				}
			}
		}
	}
}

func problems(c ruleCase, o observation, enforced bool) map[string]bool {
	found := map[string]bool{
		"it does not say " + c.Says:     !strings.Contains(o.said, c.Says),
		"it does not count " + c.Counts: c.Counts != "" && !strings.Contains("\n"+o.counted, "\n"+c.Counts),
		"it repeats a Secret's value":   strings.Contains(o.said+o.log+o.counted, "canary"),
		"the refusal is not logged":     !strings.HasPrefix(o.verdict, "allowed") && strings.Count(o.log, `"Refused"`) != 1,
	}
	if c.Finding == "" {
		found["want "+c.Want] = o.verdict != c.Want
		found["it has a finding"] = slices.ContainsFunc(hardening.Names(), func(rule hardening.Rule) bool {
			return !slices.Contains(c.Also, rule) && strings.Contains(o.counted, " "+string(rule)+"\n")
		})
		return found
	}
	mode, refusal := hardening.Audit, "403"
	switch c.To {
	case "":
		refusal = "no-opinion"
	case "validate-kubeconfig-secrets":
		refusal = "422"
	}
	if c.Code != 0 {
		refusal = fmt.Sprint(c.Code)
	}
	if enforced {
		mode = hardening.Enforce
		found["it is not refused by the rule"] = o.verdict != refusal+" hardening-"+string(c.Finding)
	} else {
		found["it is refused"] = !strings.HasPrefix(o.verdict, "allowed")
		found["it has no warning"] = c.To != "" && !strings.Contains(o.said, string(c.Finding))
	}
	found["the finding is not counted"] = !strings.Contains(o.counted, fmt.Sprintf("hardening_findings_total %s %s\n",
		mode, c.Finding))
	found["the finding is not logged"] = !strings.Contains(o.log, string(c.Finding))
	return found
}

// without copies the garden, except that one kind has not arrived.
func without(t *testing.T, resource *gardener.Resource) *state.Garden {
	garden := state.NewGarden(logr.Discard())
	objects := rig.Objects(t, manifest.Paths([]string{"testdata/garden.yaml"}, nil, nil))
	for _, kind := range state.Kinds {
		var trimmed []state.Trimmed
		for _, object := range objects {
			if text, err := object.MarshalJSON(); err == nil && object.GetKind() == kind.Kind {
				trimmed = append(trimmed, kind.Trim(text))
			}
		}
		if kind.Resource != resource {
			garden.Replace(kind, trimmed)
		}
	}
	return garden
}

func TestWhileAKindIsMissingOnlyRelatedDeletesAreAllowed(t *testing.T) {
	live, garden := loadGarden(t), without(t, gardener.Bastions)
	garden.MarkMissing(state.KindOf(gardener.Bastions))
	for _, c := range readScenario(t, "hardening").Cases {
		if c.Finding == hardening.RelatedDeletes {
			c.Finding, c.Want = "", "no-opinion "
		} else if c.Want != "allowed unreferenced-delete" {
			continue
		}
		if o := observe(t, c, garden, live, "hardening: {mode: audit}"); !strings.HasPrefix(o.verdict, c.Want) ||
			strings.Contains(o.counted, "findings") {
			t.Errorf("%v: want %s and no finding, got %+v", c, c.Want, o)
		}
	}
}

func TestBeforeAKindHasArrivedWhatNeedsItIsRefused(t *testing.T) {
	live, garden := loadGarden(t), without(t, gardener.Shoots)
	for _, c := range []ruleCase{
		{As: "a", Ask: "create secrets garden/x", Want: "error not-ready"},
		{As: "gardenadm", Ask: "create projects", Want: "error not-ready"},
		{To: "shoot-kubeconfig-secret-ref", Ask: "UPDATE secrets garden-dev/x", Want: "500 not-ready"},
		{To: "audit-policies", Ask: "UPDATE configmaps garden-dev/x", Want: "500 not-ready"},
		{As: "a", To: "seed-restriction", Ask: "CREATE secrets garden-dev/app.monitoring", Want: "500 not-ready"},
		{To: "seed-restriction", Ask: "CREATE secrets garden-dev/x", Want: "allowed not-applicable"},
		{To: "sync-provider-secret-labels", Ask: "CREATE secrets garden-dev/infra", Want: "allowed patched"},
	} {
		if o := observe(t, c, garden, live, ""); o.verdict != c.Want {
			t.Errorf("%v: want %s, got %+v", c, c.Want, o)
		}
	}
}

func TestOnlyAReviewGetsAnAnswerOnAnUnknownPath(t *testing.T) {
	const review = `{"request":{"uid":"1"}}`
	garden := loadGarden(t)
	for _, c := range []struct {
		policy, path, body string
		status             int
	}{
		{"allow", "/webhooks/new", review, 200}, {"deny", "/webhooks/new", review, 200},
		{"allow", "/webhooks/new", "{}", 404},
		{"allow", "/webhooks/auth/new", review, 404}, {"allow", "/new", review, 404}, {"allow", "/webhooks", review, 404},
	} {
		cfg, _, err := config.Parse(nil, config.Overrides{UnknownRequests: c.policy})
		rig.Must(t, err)
		caller := rig.InProcess(endpoints.New(cfg, garden.Garden, garden, logr.Discard()).Handler(nil))
		response, err := caller.Client.Post(caller.URL+c.path, "application/json", strings.NewReader(c.body))
		rig.Must(t, err)
		rig.Must(t, response.Body.Close())
		if response.StatusCode != c.status {
			t.Errorf("%+v: got %s", c, http.StatusText(response.StatusCode))
		}
	}
}

// slowGarden takes a second over each read.
type slowGarden struct{ unevenGarden }

func (g slowGarden) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key,
	extent state.Extent) ([]byte, error) {
	<-time.After(time.Second)
	return g.unevenGarden.Get(ctx, resource, key, extent)
}

func TestAnAuditAnswersWithoutASlowReadAndCountsAfterIt(t *testing.T) {
	const series = "hardening_findings_total audit related-deletes"
	garden := loadGarden(t)
	for name, want := range map[string]float64{"unreferenced": 1, "gone": 0} {
		synctest.Test(t, func(t *testing.T) {
			before, started := counters(t)[series], time.Now()
			o := ask(t, ruleCase{As: "a", Ask: "delete secrets garden-dev/" + name}, garden.Garden, slowGarden{garden},
				"hardening: {mode: audit}")
			if took := time.Since(started); o.verdict != "allowed unreferenced-delete" || took >= time.Second {
				t.Errorf("%s: after %v, got %+v", name, took, o)
			}
			<-time.After(time.Minute)
			if got := counters(t)[series] - before; got != want {
				t.Errorf("%s: %v findings, want %v", name, got, want)
			}
		})
	}
}

func TestOfTwoFindingsEitherRefusesWhenEnforced(t *testing.T) {
	garden := loadGarden(t)
	c := ruleCase{As: "a", To: "seed-restriction", Ask: "CREATE secrets seed-b/generated-bucket-fair",
		Object: fields("{type: other}")}
	for rules, want := range map[string]string{
		"{}": "allowed passed", "{plain-secrets: enforce}": "403 hardening-plain-secrets",
		"{own-objects: enforce}": "403 hardening-own-objects",
	} {
		if o := observe(t, c, garden.Garden, garden, "hardening: {mode: audit, rules: "+rules+"}"); o.verdict != want {
			t.Errorf("with %s: want %s, got %+v", rules, want, o)
		}
	}
}
