package isolation

import (
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// mostLiveGrants bounds the live reads that one write can cause.
const mostLiveGrants = 32

// grantedReferences never judges a stored reference again, so that enforcing it stops no running seed.
var grantedReferences = Check{"adds only granted references", theObjects, func(w *write) {
	if state.KindOf(w.resource) == nil || !w.mayAddReferences() {
		return
	}
	old := w.old.trimmed
	if w.isNew { // a gardenlet often creates what exists
		old = w.garden.Find(w.resource, w.key)
	}
	mentions, before := w.garden.References(w.resource, w.new.trimmed), w.garden.References(w.resource, old)
	if w.changesSpec() {
		mentions = append(mentions, state.ApparentReferences(w.new.Spec, w.key.Namespace)...)
		before = append(before, state.ApparentReferences(w.old.Spec, w.key.Namespace)...)
	}
	judged := map[graph.Vertex]bool{}
	for _, mention := range before {
		judged[mention.Object] = true
	}
	added := slices.DeleteFunc(mentions, func(m state.Mention) bool { return judged[m.Object] })
	if len(added) == 0 {
		return
	}
	g := referenceCheck{write: w, judged: judged, isFirst: !old.Exists() && w.isFirstRegistration()}
	for _, client := range w.client.Identities() {
		g.held = append(g.held, w.garden.Held(client, w.now))
	}
	for _, mention := range added {
		g.demand(mention.Field, mention.Object)
	}
	for _, mention := range added { // Gardener's authorizer follows these, so they may not be stored
		w.insist(mention.Distrusted == "", mention.Distrusted, "a client may not name that object in "+mention.Field)
	}
}}

// isFirstRegistration holds while the garden has nothing yet that an administrator's new gardenlet could be held to.
func (w *write) isFirstRegistration() bool {
	return w.isNew && (w.resource == gardener.Seeds || w.resource == gardener.Gardenlets) &&
		w.client.Role == gardener.Gardenlet && w.client.Kind == gardener.Seeds &&
		w.garden.BootstrappedByAdministrator(w.client)
}

type referenceCheck struct {
	*write
	// held says what each of the client's identities has by a path.
	held    []func(graph.Vertex) bool
	judged  map[graph.Vertex]bool
	isFirst bool
	reads   int
}

// demand notes a finding unless an object is granted, and so is all that comes with it.
func (g *referenceCheck) demand(field string, object graph.Vertex) {
	if g.judged[object] || g.reads > mostLiveGrants {
		return
	}
	g.judged[object] = true
	if g.isFirst && object.Namespace == gardener.GardenNamespace ||
		slices.ContainsFunc(g.held, func(holds func(graph.Vertex) bool) bool { return holds(object) }) {
		return
	}
	client := g.client
	isOwnBucket := func(v *state.View) bool { // which may be too new for our watch
		return object.Kind == gardener.BackupBuckets.Kind && ownsBucket(v, client, object.Name)
	}
	if isOwnBucket(g.garden) {
		return
	}
	recheck := func(v *state.View) string {
		if isOwnBucket(v) {
			return ""
		}
		return missingGrant(v, client, field, object)
	}
	if message := recheck(g.garden); message != "" {
		finding := &judge.Finding{Rule: hardening.GrantedReferences, Message: message, Recheck: recheck}
		if g.reads++; g.reads > mostLiveGrants {
			finding.Recheck = nil
			finding.Message = fmt.Sprintf("one write may add at most %d references that need an annotation", mostLiveGrants)
		}
		g.findings = append(g.findings, finding)
	}
	for _, edge := range g.garden.EdgesTo(object) {
		g.demand(field, edge.From)
	}
}

// Grant reports whether a client may name an object that it does not hold: by an annotation, because every seed has a
// copy, or because an operator wrote it into the client's template. If not, the command would grant it.
func Grant(v *state.View, client gardener.Client, object graph.Vertex, byTemplate bool) (_ bool, command string) {
	resource, key, stored := state.ResourceOf(object), state.KeyOf(object), &metadata{}
	if resource != nil {
		stored = liveMetadata(v, resource, key)
		command = grantCommand(resource, key, client, stored.Annotations.Ours)
	}
	return slices.ContainsFunc(client.Identities(), func(c gardener.Client) bool {
		return stored.Annotations.Cover(c) || c.Kind == gardener.Seeds && IsForEverySeed(object, stored.Labels.Role) ||
			byTemplate && slices.ContainsFunc(v.NamedFor(c), func(m state.Mention) bool { return m.Object == object })
	}), command
}

// IsForEverySeed holds for the Secrets of the landscape's domains, given an object's role label.
func IsForEverySeed(object graph.Vertex, role *string) bool {
	return object.Kind == gardener.Secrets.Kind && object.Namespace == gardener.GardenNamespace && role != nil &&
		(*role == "default-domain" || *role == "internal-domain")
}

func missingGrant(v *state.View, client gardener.Client, field string, object graph.Vertex) string {
	isGranted, command := Grant(v, client, object, true)
	if isGranted {
		return ""
	}
	reference := fmt.Sprintf("%s leads to %s %s", field, object.Kind, state.KeyOf(object))
	message := strings.Map(oneLine, telemetry.Clip(reference, 400)+", which was not granted to "+client.String())
	return message + words.OrElse(command, ". An administrator can grant it: ",
		". Only the template of its Gardenlet or ManagedSeed can grant that kind")
}

// oneLine keeps a name that the client chose from passing for a line with a command of its own.
func oneLine(c rune) rune {
	if c < ' ' {
		return ' '
	}
	return c
}

// grantCommand adds a client to an object's present grant annotation, which may be nil.
func grantCommand(resource *gardener.Resource, key gardener.Key, client gardener.Client, present *string) string {
	command := []string{"kubectl", "annotate", resource.String(), plainName(key.Name)}
	if resource.Namespaced {
		command = append(command, "-n", plainName(key.Namespace))
	}
	if present != nil {
		command = append(command, "--overwrite")
	}
	others := slices.DeleteFunc(state.Listed(present), func(name string) bool { return plainName(name) != name })
	return strings.Join(command, " ") + " " + gardener.GrantAnnotation + "=" +
		strings.Join(append(others, plainName(client.String())), ",")
}

// plainName replaces a name that no object can have: quoting would not keep it from passing for a flag, or for advice.
func plainName(name string) string {
	if name == "" || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-/") != "" {
		return "NAME"
	}
	return name
}

var reportsAssignedSeed = Check{"`status.seedName` only to `spec.seedName`", theObjects, func(w *write) {
	_, reported := w.new.trimmed.Seeds()
	assigned, reportedBefore := w.old.trimmed.Seeds()
	w.insist(reported == "" || reported == assigned || reported == reportedBefore, hardening.GrantedReferences,
		"a client may set status.seedName only to spec.seedName")
}}
