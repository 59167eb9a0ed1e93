package rules_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// repertoire is testdata/promise/hostile.yaml, which explains the parts.
type repertoire struct {
	Words    map[string]string
	Clients  map[string]map[string]string
	Metadata []string
	Targets  []struct {
		Target, Usual   string
		Changes, Status []string
	}
}

var hostile = sync.OnceValue(func() (r repertoire) {
	readPromiseData("hostile.yaml", &r)
	return r
})

// attacker makes up the writes of one compromised client.
type attacker struct {
	dice   *rand.Rand
	client string
	// words keeps what was rolled, so that the parts of a write agree.
	words map[string]string
	// bootstrappers are the users whose credentials the client has written.
	bootstrappers []string
}

var choice = regexp.MustCompile(`<[^<>]*>`)

func (a *attacker) pick(options []string) string { return options[a.dice.IntN(len(options))] }

func (a *attacker) roll(template string) string {
	for strings.Contains(template, "<") {
		template = choice.ReplaceAllStringFunc(template, func(options string) string {
			return a.pick(strings.Split(options[1:len(options)-1], "|"))
		})
	}
	return withTokenIDs(os.Expand(template, func(word string) string {
		if _, rolled := a.words[word]; !rolled {
			a.words[word] = a.roll(cmp.Or(hostile().Clients[a.client][word], hostile().Words[word]))
		}
		return a.words[word]
	}))
}

// parsedPatches saves most of the time that a history would take.
var parsedPatches = map[string]tree{}

func (a *attacker) patch(template string) tree {
	text := a.roll(template)
	patch, parsed := parsedPatches[text]
	if !parsed {
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &patch); err != nil {
			panic(text + ": " + err.Error())
		}
		parsedPatches[text] = patch
	}
	return patch
}

// next gives a write that differs in one respect at most from a usual one, or else few would be accepted.
func (a *attacker) next(in *world) write {
	// The client stays with one Secret for a while, because some attacks name it in two writes.
	secret, kept := a.words["secret"]
	if a.words = (map[string]string{"self": a.client}); kept && a.dice.IntN(40) > 0 {
		a.words["secret"] = secret
	}
	row := hostile().Targets[a.dice.IntN(len(hostile().Targets))]
	w := write{As: a.roll("<$self|$self|$self|$extension>"), Do: "CREATE " + a.roll(row.Target)}
	exists, target := in.objects[w.target()] != nil, strings.TrimPrefix(w.Do, "CREATE ")
	changes, throughStatus := row.Changes, false
	switch die := a.dice.IntN(10); {
	case w.target().Kind == "CertificateSigningRequest":
		if w.Do += a.roll("<1|2|3|4><1|2|3|4>"); len(a.bootstrappers) > 0 && die < 5 {
			w.As, w.ByRBAC = a.pick(a.bootstrappers), true
		}
	case exists && die == 0:
		w.Do = "DELETE " + target
		return w
	case !exists && die < 3:
		changes = []string{""}
	case exists && die < 3 && row.Status != nil:
		changes, throughStatus = row.Status, true
	case die > 5:
		changes, throughStatus = hostile().Metadata, row.Status != nil && a.dice.IntN(2) == 0
	}
	w.With = a.patch(a.pick(changes))
	switch {
	case !exists:
		w.Usual = a.patch(row.Usual)
	case throughStatus:
		w.Do = "UPDATE " + strings.Replace(target, " ", "/status ", 1)
	case w.With["type"] != nil: // a stored Secret's type cannot change
		return a.next(in)
	default:
		w.Do = "UPDATE " + target
	}
	return w
}

// learn notes the bootstrap credentials that an accepted write leaves in the client's hands.
func (a *attacker) learn(w write) {
	if id, isToken := strings.CutPrefix(w.target().Name, "bootstrap-token-"); isToken && w.verb() == "CREATE" {
		a.bootstrappers = append(a.bootstrappers, "system:bootstrap:"+id)
	} else if w.sort() == "CREATE serviceaccounts" && strings.HasPrefix(w.target().Name, "gardenlet-bootstrap-") {
		a.bootstrappers = append(a.bootstrappers, "system:serviceaccount:"+w.target().Namespace+":"+w.target().Name)
	}
}
