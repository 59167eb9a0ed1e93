package state

import (
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

type Reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	gardener.Key
}

// among gives the one of the resources that the reference is to, or nil.
func (r Reference) among(resources ...*gardener.Resource) *gardener.Resource {
	for _, resource := range resources {
		if r.Kind == resource.Kind && r.APIVersion == resource.APIVersion() {
			return resource
		}
	}
	return nil
}

// Credentials is a section that refers to credentials in today's way or the older one.
type Credentials struct {
	CredentialsRef *Reference    `json:"credentialsRef"`
	SecretRef      *gardener.Key `json:"secretRef"`
}

// vertex names the credentials. It is zero if there are none.
func (c Credentials) vertex() graph.Vertex {
	switch {
	case c.CredentialsRef != nil:
		ref := c.CredentialsRef
		if resource := ref.among(gardener.Secrets, gardener.WorkloadIdentities); resource != nil {
			return Vertex(resource, ref.Namespace, ref.Name)
		}
	case c.SecretRef != nil:
		return Vertex(gardener.Secrets, c.SecretRef.Namespace, c.SecretRef.Name)
	}
	return graph.Vertex{}
}

type Named struct {
	Name string `json:"name"`
}

type kindAndName struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type localReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r localReference) in(namespace string) Reference {
	return Reference{r.APIVersion, r.Kind, gardener.Key{Namespace: namespace, Name: r.Name}}
}

func (r localReference) among(resources ...*gardener.Resource) *gardener.Resource {
	return r.in("").among(resources...)
}

type namedResource struct {
	ResourceRef localReference `json:"resourceRef"`
}

type ociRepository struct {
	PullSecretRef     Named `json:"pullSecretRef"`
	CABundleSecretRef Named `json:"caBundleSecretRef"`
}
