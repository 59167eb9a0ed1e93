package restriction

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// mostLiveGrants bounds the live reads that one write can cause.
const mostLiveGrants = 32

// grantedReferences lets a client newly name only what it has been given.
func grantedReferences(c agentCall) {
	kind := state.KindOf(c.resource)
	if kind == nil || c.client.Role == gardener.Gardenadm && c.Operation == admissionv1.Create {
		return // gardenadm registers a Shoot as its owner wrote it
	}
	object, old := kind.Trim(c.Object), c.Garden.Stored(kind, c.Key()) // a gardenlet often creates what exists
	if c.Operation == admissionv1.Update {
		old = kind.Trim(c.OldObject)
	}
	_, reported := object.Seeds()
	assigned, reportedBefore := old.Seeds()
	c.ObjectUnless(c.Operation == admissionv1.Create || slices.Contains([]string{"", assigned, reportedBefore}, reported),
		hardening.GrantedReferences, "a client may set status.seedName only to spec.seedName")
	added := c.Garden.AddedReferences(kind, object, old)
	if len(added) == 0 {
		return
	}
	g := grants{agentCall: c, named: map[graph.Vertex]bool{}, judged: map[graph.Vertex]bool{}}
	for _, client := range c.identities() {
		g.held = append(g.held, c.Garden.Held(client, c.Now))
		for _, named := range c.Garden.NamedFor(client) {
			g.named[named] = true
		}
	}
	// Before its first registration, the garden holds nothing that an administrator's new gardenlet could be held to.
	isFirst := c.resource == gardener.Seeds && !old.Exists() && len(g.named) == 0 && c.client.Role == gardener.Gardenlet &&
		c.Garden.BootstrappedByAdministrator(c.seed())
	for _, reference := range added {
		if !isFirst || reference.Object.Namespace != gardener.GardenNamespace {
			g.require(reference.Field, reference.Object)
		}
	}
}

type grants struct {
	agentCall
	// held says what each identity has by a path. named is what an operator wrote into its template or Shoot.
	held          []func(graph.Vertex) bool
	named, judged map[graph.Vertex]bool
	reads         int
}

// require notes a finding unless an object is granted, and so is all that comes with it.
func (g *grants) require(field string, object graph.Vertex) {
	if g.judged[object] || g.reads > mostLiveGrants {
		return
	}
	g.judged[object] = true
	if slices.ContainsFunc(g.held, func(holds func(graph.Vertex) bool) bool { return holds(object) }) ||
		object.Kind == gardener.BackupBuckets.Kind && g.ownsBucket(object.Name) { // which our watch may not have yet
		return
	}
	if !g.named[object] {
		g.Findings = append(g.Findings, g.unlessAnnotated(field, object))
	}
	for _, edge := range g.Garden.EdgesTo(object) {
		g.require(field, edge.From)
	}
}

// unlessAnnotated words its finding before the object is read, so that it tells nothing about the object.
func (g *grants) unlessAnnotated(field string, object graph.Vertex) *hardening.Finding {
	finding := &hardening.Finding{Rule: hardening.GrantedReferences}
	if g.reads++; g.reads > mostLiveGrants {
		finding.Message = fmt.Sprintf("one write may add at most %d references that need an annotation", mostLiveGrants)
		return finding
	}
	resource, key := state.ResourceOf(object), gardener.Key{Namespace: object.Namespace, Name: object.Name}
	command := []string{"kubectl", "annotate", resource.String(), shellWord(key.Name)}
	if key.Namespace != "" {
		command = append(command, "-n", shellWord(key.Namespace))
	}
	finding.Message = fmt.Sprintf(
		"%s leads to %s %s, which was not granted to %s. An administrator can grant it: %s %s=%s",
		field, object.Kind, key, g.client.Key, strings.Join(command, " "), gardener.GrantAnnotation,
		shellWord(g.client.String()))
	live, clients := g.Live, g.identities()
	finding.Excused = func(ctx context.Context) bool {
		var marked markedObject
		data, err := live.Get(ctx, resource, key, state.MetadataOnly)
		return err == nil && decode.Into(data, &marked) == nil && slices.ContainsFunc(clients, func(c gardener.Key) bool {
			return marked.isGrantedTo(c) ||
				gardener.Served(c) == gardener.Seeds && resource == gardener.Secrets && marked.isDomain(key)
		})
	}
	return finding
}

func (o *markedObject) isGrantedTo(client gardener.Key) bool {
	names := strings.Join(strings.Fields(o.Metadata.Annotations.Grant), "")
	return names == "*" || slices.Contains(strings.Split(names, ","), client.String())
}

// isDomain reports whether a Secret is one of those of which every seed has a copy.
func (o *markedObject) isDomain(secret gardener.Key) bool {
	role := o.Metadata.Labels.Role
	return secret.Namespace == gardener.GardenNamespace && role != nil &&
		(*role == "default-domain" || *role == "internal-domain")
}

// shellWord keeps a name that the client chose from becoming a command, or a flag, in an administrator's shell.
func shellWord(name string) string {
	if name == "" || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-/") != "" {
		return "NAME"
	}
	return name
}
