package manifest

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

// DefaultNamespace is where an object without one goes, as with kubectl.
const DefaultNamespace = "default"

// Snapshot is a garden made of manifests. It implements state.Live, and reads only what Gardener's role may.
type Snapshot struct {
	Garden *state.Garden
	// Loaded counts the objects that were taken, and Skipped the documents of other kinds.
	Loaded, Skipped int
	// Complete, if set by the caller, says that the garden has no object beyond these.
	Complete bool

	objects map[*gardener.Resource]map[gardener.Key]*stored
	assumed []assumption
	seed    maphash.Seed
}

// stored holds the fields of an object that live reads look at.
type stored struct {
	Metadata struct {
		gardener.Key
		GenerateName      string            `json:"generateName,omitempty"`
		Labels            map[string]string `json:"labels,omitempty"`
		Annotations       state.Grants      `json:"annotations,omitzero"`
		Owners            []gardener.Owner  `json:"ownerReferences,omitempty"`
		DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	} `json:"metadata"`
	Spec struct {
		SeedName string `json:"seedName,omitempty"`
	} `json:"spec"`
	Data map[string]string `json:"data,omitempty"`

	digest uint64
}

// Load reads all of a source.
func Load(source Source, log logr.Logger) (*Snapshot, error) {
	s := &Snapshot{Garden: state.NewEmptyGarden(log), objects: map[*gardener.Resource]map[gardener.Key]*stored{},
		seed: maphash.MakeSeed()}
	if err := source(s.add); err != nil {
		return nil, err
	}
	return s, nil
}

// Lacks reports whether the garden may have objects of a resource although the manifests hold none.
func (s *Snapshot) Lacks(resource *gardener.Resource) bool {
	return !s.Complete && resource.Readable && len(s.objects[resource]) == 0
}

// Warnings say what had to be assumed, each with the first document that needed it.
func (s *Snapshot) Warnings() (warnings []string) {
	for _, a := range s.assumed {
		warnings = append(warnings, a.firstDocument+" "+a.text+words.IfAny(a.repeats, " (and %d more like it)"))
	}
	return warnings
}

type assumption struct {
	text, firstDocument string
	repeats             int
}

func (s *Snapshot) assume(document Document, name, text string) {
	if i := slices.IndexFunc(s.assumed, func(a assumption) bool { return a.text == text }); i >= 0 {
		s.assumed[i].repeats++
		return
	}
	first := document.Position() + ": " + document.Type.Kind + " " + name
	s.assumed = append(s.assumed, assumption{text: text, firstDocument: first})
}

func (s *Snapshot) add(document Document) error {
	resource := gardener.ByKind(document.Type.Group, document.Type.Kind)
	if resource == nil {
		return s.skip(document)
	}
	if document.RepeatedKey > 0 {
		s.assume(document, fmt.Sprint("on line ", document.RepeatedKey), "repeats a key, of which the last counts")
		document.RepeatedKey = 0
	}
	data, err := document.AsStored()
	if err != nil {
		return err
	}
	object, trimmed, err := parse(resource, data)
	switch meta := &object.Metadata; {
	case err != nil:
		return err
	case meta.Name == "" && meta.GenerateName != "":
		s.Skipped++
		return nil
	case meta.Name == "":
		return fmt.Errorf("the %s has no metadata.name", resource.Kind)
	case !resource.Namespaced:
		meta.Namespace = ""
	case meta.Namespace == "":
		s.assume(document, meta.Name, "has no namespace, so it counts as in "+DefaultNamespace)
		if document.JSON, err = InNamespace(data, DefaultNamespace); err != nil {
			return err
		}
		return s.add(document)
	}
	s.Loaded++
	if kind := state.KindOf(resource); kind != nil {
		s.Garden.Apply(kind, trimmed)
	} else if resource == gardener.ConfigMaps && object.Metadata.Key == gardener.SettingsConfigMap {
		s.Garden.AwaitSettings() // so that broken ones count as in a new replica
		s.Garden.Replace(state.SettingsKind, []state.Trimmed{state.SettingsKind.Trim(data)})
	}
	s.store(document, resource, object)
	return nil
}

// skip passes over a document of another kind, unless it looks like a misspelling of one of ours.
func (s *Snapshot) skip(document Document) error {
	for _, resource := range gardener.Resources {
		if resource.Kind == document.Type.Kind && document.Type.Version == "" {
			return fmt.Errorf("the %s has no apiVersion", resource.Kind)
		}
	}
	if meant := document.MeantKind(); meant != nil {
		s.assume(document, "(did you mean "+meant.Kind+" of "+meant.APIVersion()+"?)", "is no known kind, and is skipped")
	}
	s.Skipped++
	return nil
}

func parse(resource *gardener.Resource, data []byte) (object *stored, trimmed state.Trimmed, err error) {
	object = &stored{}
	if kind := state.KindOf(resource); kind != nil {
		trimmed = kind.Trim(data)
	}
	// Shoots are the bulk of a dump, and the state keeps all that is read of them, so they are decoded only once.
	if resource == gardener.Shoots && trimmed.Name != "" {
		object.Metadata.Key = trimmed.Key
		return object, trimmed, nil
	}
	return object, trimmed, decode.Into(data, object)
}

func (s *Snapshot) store(document Document, resource *gardener.Resource, object *stored) {
	key, view := object.Metadata.Key, s.Garden.View()
	switch resource {
	case gardener.Shoots:
		shoot := view.Shoot(key)
		object.Spec.SeedName = shoot.SeedName
		if shoot.ManagedIssuer && shoot.UID == "" {
			s.assume(document, key.String(), "has no UID, so the name of its issuer Secret is not known")
		}
	case gardener.Seeds:
		if view.Seed(key.Name).UID == "" {
			s.assume(document, key.Name, "has no UID, so the BackupBucket named after that is not recognised")
		}
	}
	if resource != gardener.ConfigMaps {
		maps.DeleteFunc(object.Data, func(key, _ string) bool { return key != "description" && key != "hostname" })
	}
	if s.objects[resource] == nil {
		s.objects[resource] = map[gardener.Key]*stored{}
	}
	object.digest = maphash.Bytes(s.seed, document.JSON)
	if earlier := s.objects[resource][key]; earlier != nil && earlier.digest != object.digest {
		s.assume(document, key.String(), "differs from an earlier copy, and replaces it")
	}
	s.objects[resource][key] = object
}

func InNamespace(object []byte, namespace string) ([]byte, error) {
	return merge(object, map[string]any{"metadata": map[string]any{"namespace": namespace}})
}
