package rules_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var histories = flag.Int("histories", 30, "how many histories of a compromised client to try in each set-up")

const writesPerHistory = 600

// compromised are a parent with a Gardenlet, a seed that Helm installed, a managed seed, a seed that is about to
// register, and a self-hosted shoot. The parent has the most to try.
var compromised = []string{"a", "b", "c", "a", "new", "root"}

// mustPass are the sorts of write without which the histories would prove little. Each is a key and one of its words.
var mustPass = map[string]string{
	"CREATE": `backupbuckets backupentries certificatesigningrequests configmaps gardenlets internalsecrets leases secrets
		seeds serviceaccounts clusterrolebindings shootstates`,
	"UPDATE": `backupbuckets backupbuckets/status backupentries backupentries/status bastions bastions/status configmaps
		controllerinstallations controllerinstallations/status gardenlets gardenlets/status internalsecrets leases
		managedseeds managedseeds/status secrets seeds seeds/status serviceaccounts shoots shoots/status shootstates
		workloadidentities`,
	"DELETE": "backupbuckets backupentries secrets seeds serviceaccounts shootstates",
	"by":     "a b c new root extension bootstrapper",
	"with":   "reference",
}

// counterexample is a history whose last write breaks the promise.
type counterexample struct {
	breach
	client string
	writes []write
}

func (c counterexample) String() string {
	text := strings.TrimSpace(fmt.Sprintf("%s %s %s", c.client, c.what, c.detail))
	for _, w := range c.writes {
		text += "\n" + w.String()
	}
	return text
}

// shortened drops every earlier write that the breach does not need.
func (c counterexample) shortened(t *testing.T, s setUp) counterexample {
	for size := len(c.writes) - 1; size > 0; size /= 2 {
		for start := 0; start+size < len(c.writes); {
			if fewer := slices.Delete(slices.Clone(c.writes), start, start+size); c.recursIn(t, s, fewer) {
				c.writes = fewer
			} else {
				start += size
			}
		}
	}
	return c
}

func (c counterexample) recursIn(t *testing.T, s setUp, writes []write) bool {
	o, a := newOracle(s.open(t), c.client), attacker{}
	var breaches []breach
	for _, w := range writes {
		breaches = nil
		if (o.objects[w.target()] == nil) != (w.verb() == "CREATE") || w.ByRBAC && !slices.Contains(a.bootstrappers, w.As) {
			continue
		}
		if object, refusal, _ := o.decide(w); refusal == "" {
			breaches = o.store(w, object)
			a.learn(w)
		}
	}
	return slices.Contains(breaches, c.breach)
}

// survey is what came of the histories in one set-up.
type survey struct {
	// passed counts the accepted writes that kept the promise, by the words of mustPass.
	passed map[string]int
	// broken has one example for each breach and sort of write.
	broken map[string]map[string]counterexample
}

func (s setUp) survey(t *testing.T, histories int) survey {
	result := survey{map[string]int{}, map[string]map[string]counterexample{}}
	for seed := range histories {
		client := compromised[seed%len(compromised)]
		result.try(newOracle(s.open(t), client), &attacker{dice: rand.New(rand.NewPCG(uint64(seed), 0)), client: client})
	}
	return result
}

func (s survey) try(o *oracle, a *attacker) {
	var history []write
	for range writesPerHistory {
		w := a.next(o.world)
		object, refusal, _ := o.decide(w)
		if refusal != "" || reflect.DeepEqual(object, o.objects[w.target()]) {
			continue
		}
		breaches := o.store(w, object)
		for _, b := range breaches {
			if s.broken[b.what] == nil {
				s.broken[b.what] = map[string]counterexample{}
			}
			if known, found := s.broken[b.what][w.sort()]; !found || len(history)+1 < len(known.writes) {
				s.broken[b.what][w.sort()] = counterexample{b, a.client, append(slices.Clone(history), w)}
			}
		}
		if len(breaches) == 0 {
			history = append(history, w)
			a.learn(w)
			s.count(w)
		}
	}
}

func (s survey) count(w write) {
	by := w.As
	if w.ByRBAC {
		by = "bootstrapper"
	} else if strings.Contains(by, ":extension-") {
		by = "extension"
	}
	s.passed[w.sort()]++
	s.passed["by "+by]++
	if len(namedIn(spelledOut("", w.With), "", vertices{})) > 0 {
		s.passed["with reference"]++
	}
}

// report gives only one example of a planted field, because one missing check lets that into every kind.
func (s survey) report(t *testing.T, in setUp, what string) {
	sorts := slices.Sorted(maps.Keys(s.broken[what]))
	if len(sorts) > 3 && slices.Contains([]string{setsGrant, setsOwner, setsRole}, what) {
		t.Errorf("%v\nand alike by: %s", s.broken[what][sorts[0]].shortened(t, in), strings.Join(sorts[1:], ", "))
		return
	}
	for _, sort := range sorts {
		t.Error(s.broken[what][sort].shortened(t, in))
	}
}

func TestAClientsWritesGainItOnlyWhatWasGranted(t *testing.T) {
	for _, s := range isolatingSetUps {
		t.Run(s.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				result := s.survey(t, *histories)
				for _, what := range allBreaches {
					result.report(t, s, what)
				}
				for _, first := range slices.Sorted(maps.Keys(mustPass)) {
					for word := range strings.FieldsSeq(mustPass[first]) {
						if count := result.passed[first+" "+word]; count < 2 {
							t.Errorf("the test is too weak: only %d writes passed as %q", count, first+" "+word)
						}
					}
				}
				t.Log("passed: ", result.passed)
			})
		})
	}
}

func TestInAuditModeThePromiseBreaksInEveryWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := auditingSetUp.survey(t, len(compromised)).broken
		for _, what := range allBreaches {
			if broken[what] == nil {
				t.Errorf("the test is too weak: no client %s", what)
			}
		}
	})
}
