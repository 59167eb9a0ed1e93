package gardener

import (
	"fmt"
	"strings"

	"example.com/garden-admission/internal/decode"
)

// Header is the type that an object claims to have. Structs that are decoded from a request embed it.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Check fails if the object claims to be something other than the resource. Within a named group any version will do,
// because a newer Gardener may register another one.
func (h Header) Check(resource *Resource) error {
	group, _, named := strings.Cut(h.APIVersion, "/")
	inGroup := named && group == resource.Group && group != "" || resource.Group == "" && h.APIVersion == resource.Version
	if h.APIVersion != "" && !inGroup || h.Kind != "" && h.Kind != resource.Kind {
		return fmt.Errorf("it is not a %s of %s", resource.Kind, resource.APIVersion())
	}
	return nil
}

type Owner struct {
	Header
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller"`
}

func (o Owner) Is(resource *Resource) bool { return o.Kind != "" && o.Check(resource) == nil }

// Metadata is what is read of objects of any kind.
type Metadata struct {
	Key
	GenerateName      string            `json:"generateName,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	Finalizers        []string          `json:"finalizers,omitempty"`
}

// MetadataOf gives all that it can read, also with an error. No object has empty metadata.
func MetadataOf(object []byte) (Metadata, error) {
	var parsed struct {
		Metadata Metadata `json:"metadata"`
	}
	if len(object) == 0 {
		return Metadata{}, nil
	}
	err := decode.Salvage(object, &parsed)
	return parsed.Metadata, err
}
