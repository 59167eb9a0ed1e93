package explorer

import (
	"fmt"
	"image"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/pkg/graph"
)

func TestTheNeighbourhoodGrowsByHops(t *testing.T) {
	s := sampleSite(t)
	const binding = "kind=CredentialsBinding&namespace=garden-research&name=gcp"
	near := []string{"Secret garden-research/gcp-credentials", "CredentialsBinding garden-research/gcp",
		"Shoot garden-research/training"}
	same(t, "one hop", s.get(t, binding).boxes(".box"), near...)
	same(t, "two hops", s.get(t, binding+"&hops=2").boxes(".box"), append(near, "Seed gcp-us")...)
	same(t, "the centre", s.get(t, binding).boxes(".centre"), near[1])
	same(t, "the arrows", s.get(t, binding).texts(".edge title"), "CredentialsBinding credentialsRef",
		"Shoot spec.credentialsBindingName")
}

func TestALargeFanIsFoldedAndCanBeListed(t *testing.T) {
	s := siteWith(t, generated(1250)...)
	page := s.get(t, "kind=CloudProfile&name=aws&hops=2")
	same(t, "the boxes", page.boxes(".box"), "CloudProfile aws", "1250 Shoots, folded", "40 Seeds, folded")
	members := map[string]bool{}
	for next := page.all(".fold")[0].attribute("href"); next != ""; next = page.next() {
		page = s.get(t, next)
		for _, name := range page.texts("#found td a") {
			members[name] = true
		}
	}
	if len(members) != 1250 {
		t.Errorf("the fold lists %d shoots", len(members))
	}
	same(t, "a fold that has gone", s.get(t, "kind=CloudProfile&name=aws&fold=1.Seed").texts("#found h2"),
		"This fold is empty now")
}

func rectangle(t *testing.T, e element) image.Rectangle {
	number := func(key string) int {
		n, err := strconv.Atoi(e.attribute(key))
		if e.attribute(key) != "" {
			must(t, err)
		}
		return n
	}
	return image.Rect(0, 0, number("width"), number("height")).Add(image.Pt(number("x"), number("y")))
}

// closure is the plain twin of surround, for hops enough to reach everything.
func closure(r *reading, v graph.Vertex, s side, found map[graph.Vertex]bool) map[graph.Vertex]bool {
	if !found[v] {
		found[v] = true
		for _, h := range r.hops(v, s) {
			closure(r, s.farEnd(h), s, found)
		}
	}
	return found
}

func TestEveryDrawingIsWholeAndNoBoxesOverlap(t *testing.T) {
	s := sampleSite(t)
	for _, page := range graphPages {
		r := page.read(s.set)
		all, _ := r.vertices(filter{})
		for _, v := range all {
			got, want := r.surround(v, nil, len(all), outgoing, incoming).boxOf, closure(r, v, incoming, map[graph.Vertex]bool{})
			maps.Copy(want, closure(r, v, outgoing, map[graph.Vertex]bool{}))
			if !maps.EqualFunc(got, want, func(*box, bool) bool { return true }) {
				t.Errorf("%s: %d vertices, want %d", v, len(got), len(want))
			}
			drawn := s.get(t, page.ObjectURL(v, mostHops)).all("#drawing")[0]
			if len(drawn.all(".edge")) < len(drawn.all(".box"))-1 {
				t.Errorf("%s: too few arrows to join the boxes", v)
			}
			var boxes []image.Rectangle
			for _, e := range drawn.all(".box rect") {
				b := rectangle(t, e)
				if !b.In(rectangle(t, drawn)) || slices.ContainsFunc(boxes, b.Overlaps) {
					t.Errorf("%s: the box at %v is outside the drawing, or on another", v, b)
				}
				boxes = append(boxes, b)
			}
		}
	}
}

func TestAnAllowedQuestionHighlightsItsPath(t *testing.T) {
	page := sampleSite(t).get(t, "seed=+aws-eu+&verb=GET&resource=Secret&namespace=garden-shop&name=aws-credentials")
	same(t, "the verdict", page.texts("h1"), "✓ Allowed")
	same(t, "the path", page.boxes(".path"),
		"Secret garden-shop/aws-credentials", "CredentialsBinding garden-shop/aws", "Shoot garden-shop/checkout",
		"Seed aws-eu")
	same(t, "its fields", page.texts("#path code"), "credentialsRef", "spec.credentialsBindingName", "spec.seedName")
	same(t, "a missing link", page.texts(".missing"))
}

func TestThePathStaysOutOfFolds(t *testing.T) {
	page := siteWith(t, generated(400)...).get(t, "seed=seed7&verb=get&resource=cloudprofiles&name=aws")
	if path := page.boxes(".path"); len(path) != 3 || path[2] != "Seed seed7" {
		t.Errorf("the path is %q", path)
	}
	same(t, "the folds", page.boxes(".fold"), "399 Shoots, folded", "39 Seeds, folded")
}

func TestARefusedQuestionShowsTheMissingLink(t *testing.T) {
	page := sampleSite(t).get(t, "seed=aws-eu&verb=get&resource=secrets&namespace=garden-research&name=gcp-credentials")
	same(t, "the verdict", append(page.texts("h1"), page.texts("#reason")...), "✕ Refused", "no-path")
	same(t, "the client", page.boxes(".unreached"), "Seed aws-eu")
	same(t, "the label", page.texts(".missing text"), "✕", "missing link")
	same(t, "the ends", page.texts("#ends li"), "Seed gcp-us, not at Seed aws-eu")
	same(t, "who may", page.texts("#others a"), "Seed gcp-us")
	same(t, "a path", page.boxes(".path"))
}

func TestQuestionsTakeEveryField(t *testing.T) {
	s := sampleSite(t)
	const edge = "verb=get&resource=secrets&namespace=garden-shop&name=edge-credentials"
	for query, want := range map[string]string{
		"seed=aws-eu&verb=list&resource=shoots":                                                 "selector-missing",
		"seed=aws-eu&verb=list&resource=shoots&selector=name.seed.gardener.cloud/aws-eu%3Dtrue": "selector-met",
		"seed=aws-eu&verb=list&resource=bastions&field-selector=spec.seedName%3Daws-eu":         "selector-met",
		"seed=aws-eu&verb=update&resource=shoots/binding&name=garden-shop/checkout":             "wrong-subresource",
		"as=system:serviceaccount:seed-aws-eu:extension-a&verb=get&resource=seeds&name=aws-eu":  "path-found",
		"as=somebody&verb=get&resource=seeds":                                                   "not-a-client",
		shootPath + "?shoot=garden-shop/edge&" + edge:                                           "path-found",
		shootPath + "?shoot=garden-shop/catalog&" + edge:                                        "no-path",
	} {
		same(t, query, s.get(t, query).texts("#reason"), want)
	}
	for _, a := range s.get(t, "as=gardener.cloud:system:shoot:garden-shop:edge&"+edge).all("#answer")[0].all("a") {
		if !strings.HasPrefix(a.attribute("href"), shootPath+"?") {
			t.Errorf("the answer to a shoot's client links to %s", a.attribute("href"))
		}
	}
}

func TestADistrustedLinkIsDashed(t *testing.T) {
	bucket := core("BackupBucket", "", "b",
		`"spec":{"seedName":"one"},"status":{"generatedSecretRef":{"namespace":"garden","name":"other"}}`)
	for mode, verdict := range map[string]string{"audit": "✓ Allowed", "enforce": "✕ Refused"} {
		page := siteOf(t, sourceOf(bucket), config.Overrides{Hardening: mode}).get(t,
			"seed=one&verb=get&resource=secrets&namespace=garden&name=other")
		same(t, mode, page.texts("h1"), verdict)
		same(t, mode, page.texts(".guarded title"), "BackupBucket status.generatedSecretRef")
		if notices := fmt.Sprint(page.texts(".notice")); !strings.Contains(notices, "generated-secret, in "+mode+" mode") {
			t.Errorf("the notices are %s", notices)
		}
	}
}
