package sizes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/limits"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/pkg/graph"
)

const (
	mostLargest   = 10
	smallestClass = 256
	homelessHint  = "Some objects have no namespace, and count as in a project's."
)

type SizeOptions struct {
	// Limit, if empty, is the configuration's. Resource, if empty, is all.
	Limit, Resource string
}

// Sizes is how large a garden's objects are, in bytes, and what a limit would do.
type Sizes struct {
	Objects   int         `json:"objects"`
	Histogram []SizeClass `json:"histogram"`
	Largest   []Sized     `json:"largest"`
	// Limited says that some limit was tried, and Limit gives it unless it is the configuration's.
	Limited bool  `json:"limited"`
	Limit   int64 `json:"limit,omitempty"`
	query.Identity
	// Blocked are the objects that the user could no longer write, largest first.
	Blocked []Sized `json:"blocked"`
	// Spared counts the others over the limit: the user is exempt, or the endpoint is not asked about their namespace.
	Spared int              `json:"spared"`
	Exempt []config.Subject `json:"exempt"`
	Hints  []string         `json:"hints"`
}

// SizeClass counts the objects that are larger than the class before, up to a size.
type SizeClass struct {
	UpTo    int `json:"upTo"`
	Objects int `json:"objects"`
}

// Sized is a measured object.
type Sized struct {
	graph.Vertex
	Bytes  int     `json:"bytes"`
	Fields []Field `json:"fields,omitempty"`
	// Project and Managers, the writers that managedFields names, are set for a blocked object.
	Project  string   `json:"project,omitempty"`
	Managers []string `json:"managers,omitempty"`

	object []byte
}

// survey measures objects as they pass, since a garden's do not fit in memory.
type survey struct {
	*Sizes
	set        *endpoints.Set
	endpoint   *endpoints.Admission
	only       *gardener.Resource
	namespaces map[string]labels.Set
	seen       map[string]bool
	// askerKind is Seeds or Shoots, if the gardenlet of one asks.
	askerKind *gardener.Resource
}

// Measure reads every object once, and asks the size endpoint about those over the limit.
func Measure(ctx context.Context, garden *origin.Origin, options SizeOptions) (*Sizes, error) {
	cfg, err := garden.Config()
	if err != nil {
		return nil, err
	}
	s, err := newSurvey(cfg, garden.Asker, options)
	if err != nil {
		return nil, err
	}
	visit := func(document manifest.Document) error { return s.add(ctx, document) }
	if garden.IsLive() {
		err = s.listLive(ctx, garden, visit)
	} else {
		err = garden.Documents(visit)
	}
	if err = cmp.Or(err, garden.Asker.Verify(s.set)); err != nil {
		return nil, err
	}
	if s.Objects == 0 && !garden.IsLive() {
		what := "objects"
		if s.only != nil {
			what = s.only.Plural
		}
		s.Hints = append(s.Hints, query.MissingNote([]string{what}))
	}
	s.finish()
	return s.Sizes, nil
}

func newSurvey(cfg *config.Config, asker origin.Asker, options SizeOptions) (*survey, error) {
	who, err := asker.Identity()
	if err != nil {
		return nil, err
	}
	settings := &cfg.Server.ResourceAdmission
	s := &survey{namespaces: map[string]labels.Set{}, seen: map[string]bool{},
		Sizes: &Sizes{Identity: *cmp.Or(who, &query.OrdinaryUser), Exempt: settings.UnrestrictedSubjects}}
	if client, isClient := gardener.AnyClient(s.User, s.Groups); isClient {
		s.askerKind = client.Kind
	}
	scope, err := query.ParseScope("", options.Resource)
	if s.only = scope.Resource; err != nil {
		return nil, err
	}
	if options.Limit != "" {
		if err := decode.CheckQuantity(options.Limit); err != nil {
			return nil, fmt.Errorf("the limit: %w", err)
		}
		limit, err := resource.ParseQuantity(options.Limit)
		if err != nil || limit.CmpInt64(1) < 0 {
			return nil, fmt.Errorf("the limit is a number of bytes such as 100Ki, 1Mi or 500k, not %q", options.Limit)
		}
		all := []string{"*"}
		s.Limit, settings.Limits = limit.Value(),
			[]config.Limit{{APIGroups: all, APIVersions: all, Resources: all, Size: &limit}}
	}
	s.Limited = slices.ContainsFunc(settings.Limits, func(limit config.Limit) bool { return limit.Size != nil })
	settings.OperationMode = nil // the question is what blocking would do
	s.set = endpoints.New(cfg, state.NewEmptyGarden(logr.Discard()), nil, logr.Discard()).Unrecorded()
	s.endpoint = endpoints.Admissions[slices.IndexFunc(endpoints.Admissions, func(e *endpoints.Admission) bool {
		return e.Name == endpoints.ResourceSize
	})]
	return s, nil
}

type managedMeta struct {
	Metadata struct {
		gardener.Key
		Labels        map[string]string `json:"labels"`
		ManagedFields []struct {
			Manager     string `json:"manager"`
			Subresource string `json:"subresource"`
		} `json:"managedFields"`
	} `json:"metadata"`
}

func (s *survey) add(ctx context.Context, document manifest.Document) error {
	kind := query.ResourceOf(document.Type)
	wanted := s.only == nil || s.only.Group == kind.Group && s.only.Plural == kind.Plural
	if document.Type.Kind == "" || !wanted && kind != gardener.Namespaces && kind != s.askerKind {
		return nil
	}
	var parsed managedMeta
	_ = decode.Salvage(document.JSON, &parsed) // an object's size does not depend on its types
	meta := parsed.Metadata
	if kind == gardener.Namespaces {
		s.namespaces[meta.Name] = labels.Merge(meta.Labels, nil)
	}
	if kind == s.askerKind {
		s.set.Garden.Apply(state.KindOf(kind), state.KindOf(kind).Trim(document.JSON))
	}
	identity := kind.String() + " " + meta.String()
	if !wanted || meta.Name == "" || s.seen[identity] {
		return nil
	}
	s.seen[identity] = true
	object, err := document.AsStored()
	if err != nil {
		return err
	}
	sized := Sized{Vertex: state.Vertex(kind, meta.Namespace, meta.Name)}
	if sized.Bytes, err = limits.Measure(object); err != nil {
		return errors.New("cannot measure the object: " + err.Error())
	}
	s.count(sized, object)
	if kind.Namespaced && meta.Namespace == "" && !slices.Contains(s.Hints, homelessHint) {
		s.Hints = append(s.Hints, homelessHint)
	}

	asked := metav1.GroupVersionResource{Group: kind.Group, Version: document.Type.Version, Resource: kind.Plural}
	if limit := limits.For(s.set.Config.Server.ResourceAdmission.Limits, asked); limit == nil || limit.Size == nil ||
		limit.Size.CmpInt64(int64(sized.Bytes)) >= 0 {
		return nil
	}
	verdict := s.set.Admit(ctx, s.endpoint, &admission.Request{
		Kind: metav1.GroupVersionKind(document.Type), Resource: asked, Namespace: meta.Namespace, Name: meta.Name,
		Operation: admissionv1.Update, User: s.User, Groups: s.Groups, Object: object, OldObject: object,
	})
	if verdict.Reason != rule.SizeExceeded {
		s.Spared++
		return nil
	}
	for _, entry := range meta.ManagedFields {
		if entry.Subresource == "" && !slices.Contains(sized.Managers, entry.Manager) {
			sized.Managers = append(sized.Managers, entry.Manager)
		}
	}
	s.Blocked = append(s.Blocked, sized)
	return nil
}

func largestFirst(a, b Sized) int { return cmp.Or(b.Bytes-a.Bytes, graph.Compare(a.Vertex, b.Vertex)) }

func (s *survey) count(sized Sized, object []byte) {
	s.Objects++
	class := bits.Len(uint(max(sized.Bytes-1, 0) / smallestClass))
	for class >= len(s.Histogram) {
		s.Histogram = append(s.Histogram, SizeClass{UpTo: smallestClass << len(s.Histogram)})
	}
	s.Histogram[class].Objects++
	if rank, _ := slices.BinarySearchFunc(s.Largest, sized, largestFirst); rank < mostLargest {
		sized.object = bytes.Clone(object)
		s.Largest = slices.Insert(s.Largest[:min(len(s.Largest), mostLargest-1)], rank, sized)
	}
}

// finish applies the namespace selector, because a dump may hold a Namespace after its objects.
func (s *survey) finish() {
	for len(s.Histogram) > 0 && s.Histogram[0].Objects == 0 {
		s.Histogram = s.Histogram[1:]
	}
	for i := range s.Largest {
		s.Largest[i].Fields = largestFields(s.Largest[i].object)
	}
	guessed, overLimit := map[string]bool{}, s.Blocked
	s.Blocked = nil
	for _, sized := range overLimit {
		namespace := sized.Namespace
		if sized.Kind == gardener.Namespaces.Kind {
			namespace = sized.Name
		}
		set, known := s.namespaces[namespace]
		if namespace != "" && !known {
			set, guessed[namespace] = query.GuessLabels(namespace), true
		}
		if namespace != "" && !query.Selects(s.endpoint.NamespaceSelector, set) {
			s.Spared++
			continue
		}
		sized.Project = set["project.gardener.cloud/name"]
		s.Blocked = append(s.Blocked, sized)
	}
	slices.SortFunc(s.Blocked, largestFirst)
	if len(guessed) > 0 {
		s.Hints = append(s.Hints,
			fmt.Sprintf("These Namespaces were not found, and count as a project's if their name starts with garden: %s.",
				words.Some(slices.Sorted(maps.Keys(guessed)))))
	}
}
