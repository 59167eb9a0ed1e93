package manifest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

// Snapshot is a garden made of manifests. It implements state.Live, within the role that Gardener grants.
type Snapshot struct {
	Garden *state.Garden
	// Skipped counts the documents of other kinds.
	Skipped int
	objects map[*gardener.Resource]map[gardener.Key]*stored
}

// stored is as much of an object as any live read looks at.
type stored struct {
	Metadata struct {
		gardener.Key
		Labels            map[string]string `json:"labels,omitempty"`
		DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	} `json:"metadata"`
	Spec struct {
		SeedName string `json:"seedName,omitempty"`
	} `json:"spec"`
	Data map[string]string `json:"data,omitempty"`
}

// Load reads all of a source.
func Load(source Source, log logr.Logger) (*Snapshot, error) {
	s := &Snapshot{Garden: state.NewGarden(log), objects: map[*gardener.Resource]map[gardener.Key]*stored{}}
	for _, kind := range state.Kinds {
		s.Garden.Replace(kind, nil)
	}
	if err := source(s.add); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) add(document Document) error {
	var header struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
	}
	_ = decode.Into(document.JSON, &header) // what has no header is of no kind that we know
	resource := gardener.ByKind(schema.FromAPIVersionAndKind(header.APIVersion, header.Kind).Group, header.Kind)
	if resource == nil {
		s.Skipped++
		return nil
	}
	object := &stored{}
	if err := decode.Into(document.JSON, object); err != nil {
		return err
	}
	if object.Metadata.Name == "" {
		return fmt.Errorf("the %s has no metadata.name", resource.Kind)
	}
	if resource != gardener.ConfigMaps {
		maps.DeleteFunc(object.Data, func(key, _ string) bool { return key != "description" && key != "hostname" })
	}
	if !resource.Namespaced {
		object.Metadata.Namespace = ""
	}
	if s.objects[resource] == nil {
		s.objects[resource] = map[gardener.Key]*stored{}
	}
	s.objects[resource][object.Metadata.Key] = object
	if kind := state.KindOf(resource); kind != nil {
		s.Garden.Apply(kind, kind.Trim(document.JSON))
	}
	return nil
}

var errOutsideRole = errors.New("the role that Gardener grants may not read it")

// Get implements state.Live.
func (s *Snapshot) Get(_ context.Context, resource *gardener.Resource, key gardener.Key, _ state.Extent) ([]byte, error) {
	if !resource.Namespaced {
		key.Namespace = ""
	}
	switch object := s.objects[resource][key]; {
	case !resource.Readable:
		return nil, fmt.Errorf("reading %s %s: %w", resource.Kind, key, errOutsideRole)
	case object == nil:
		return nil, fmt.Errorf("reading %s %s: %w", resource.Kind, key, state.ErrNotFound)
	default:
		return json.Marshal(object)
	}
}

// List implements state.Live.
func (s *Snapshot) List(_ context.Context, asked *gardener.Resource, query state.Query) ([][]byte, error) {
	resource := gardener.ByPlural(asked.Group, asked.Plural)
	if resource == nil || !resource.Readable {
		return nil, fmt.Errorf("listing %s: %w", asked, errOutsideRole)
	}
	byLabel, labelErr := labels.Parse(query.LabelSelector)
	byField, fieldErr := fields.ParseSelector(query.FieldSelector)
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return nil, err
	}
	var matches []*stored
	for key, object := range s.objects[resource] {
		if (query.Namespace == "" || key.Namespace == query.Namespace) && byLabel.Matches(labels.Set(object.Metadata.Labels)) &&
			byField.Matches(fields.Set{"spec.seedName": object.Spec.SeedName}) {
			matches = append(matches, object)
		}
	}
	slices.SortFunc(matches, func(a, b *stored) int { return strings.Compare(a.Metadata.String(), b.Metadata.String()) })
	var items [][]byte
	for _, object := range matches[:min(int64(len(matches)), query.Limit)] {
		item, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// SelectorsSupported implements state.Live, as a current API server would.
func (*Snapshot) SelectorsSupported(context.Context) (bool, error) { return true, nil }
