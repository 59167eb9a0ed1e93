package query

import (
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/words"
)

// Omissions say what an answer leaves out or assumes. They belong in its first lines.
type Omissions struct {
	Caveats []string `json:"caveats"`
	// MissingKinds names the resources that the answer depends on and of which the manifests hold no object.
	MissingKinds []string `json:"lacking"`
	// Note says whether RBAC was asked.
	Note string `json:"note"`
}

func (o Omissions) Sentences() []string {
	all := slices.Concat(o.Caveats, []string{MissingNote(o.MissingKinds), o.Note})
	return slices.DeleteFunc(all, func(sentence string) bool { return sentence == "" })
}

func (ev *Evaluator) omissions() Omissions {
	if lastGood, err := ev.Garden.Settings(); err != nil && ev.Config.InPlaceOfConfigMap == nil {
		note := "The modes in force may differ: "
		if lastGood == nil {
			note = "Every rule counts as enforced, as in a new replica: "
		}
		ev.caveat(note + strings.Join(strings.Fields(err.Error()), " "))
	}
	if ev.contentMatters {
		ev.caveat("Admission also judges what the object holds, which is left out here. The command check takes a manifest.")
	}
	note := "RBAC is left out: kube-apiserver asks it first, and it may allow more."
	if ev.Reviewer != nil {
		note = "RBAC is included: the garden was asked too."
	}
	if ev.Running.FoundNothing() {
		ev.caveat("This is what our rules answer. Neither the guard nor our server was found in the garden" +
			words.OrElse(ev.Running.Unknown, ": ", "") + ".")
	}
	return Omissions{ev.Caveats(), ev.MissingKinds(), note}
}

// Caveats gives those of the answers so far, after the one on quarantines.
func (ev *Evaluator) Caveats() (caveats []string) {
	if clients := gardener.Labels(ev.Garden.Quarantined()); len(clients) > 0 {
		text := "In quarantine: " + words.Some(clients) + "."
		if ev.Running.FoundNothing() {
			text += " The label has NO EFFECT without the guard or a server of this release, and neither was found."
		} else if ev.Running == nil || ev.hasOnlyTheGuard() {
			text += " With only the guard, their reads go on; the swap stops them."
		}
		caveats = append(caveats, text)
	}
	return append(caveats, ev.caveats...)
}

func (ev *Evaluator) caveat(sentences ...string) {
	for _, sentence := range sentences {
		if sentence != "" && !slices.Contains(ev.caveats, sentence) {
			ev.caveats = append(ev.caveats, sentence)
		}
	}
}

func (ev *Evaluator) consult(kinds ...*gardener.Resource) {
	for _, kind := range kinds {
		ev.consulted[kind] = true
	}
}

// MissingKinds names the kinds on which the answers so far depend, and of which the manifests hold no object.
func (ev *Evaluator) MissingKinds() (missing []string) {
	manifests, areManifests := ev.source.(*manifest.Snapshot)
	for _, kind := range gardener.Resources {
		if areManifests && ev.consulted[kind] && manifests.Lacks(kind) {
			missing = append(missing, kind.Plural)
		}
	}
	slices.Sort(missing)
	return missing
}

// MissingNote words what a dump lacks. It is empty if that is nothing.
func MissingNote(missing []string) string {
	if len(missing) == 0 {
		return ""
	}
	return "The manifests hold no " + strings.Join(missing, ", ") + ". If the garden has any, the answer may differ."
}
