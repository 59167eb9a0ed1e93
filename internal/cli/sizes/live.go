package sizes

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
)

const pageSize = 250

// listLive gives a live garden's objects, a page at a time: the resource that was asked for,
// or else those that the server's role may read and those that a limit names.
func (s *survey) listLive(ctx context.Context, garden *origin.Origin) (manifest.Source, error) {
	connection, err := garden.Connect()
	if err != nil {
		return nil, err
	}
	connection.Timeout = time.Minute
	client, err := dynamic.NewForConfig(connection)
	if err != nil {
		return nil, err
	}
	resources := slices.DeleteFunc(slices.Clone(query.KnownResources()), func(r *gardener.Resource) bool {
		return !r.Readable && !s.isNamedByLimit(r)
	})
	if s.only != nil {
		if s.only.Version == "" {
			return nil, fmt.Errorf("name the version of %s too, as in %s.v1.%s", s.only, s.only.Plural, s.only.Group)
		}
		resources = slices.Compact([]*gardener.Resource{gardener.Namespaces, s.only})
		if kind := s.asker.Kind(); kind != nil && kind != s.only {
			resources = append(resources, kind)
		}
	}
	return func(visit func(manifest.Document) error) error {
		meter := term.NewProgress(garden.Stderr)
		defer meter.Clear()
		unread := 0
		for _, resource := range resources {
			err := listPages(ctx, client, resource, func(document manifest.Document) error {
				meter.Show("Measuring %s: %d objects so far", resource, s.Objects)
				return visit(document)
			})
			if err == nil {
				continue
			}
			if unread++; resource == s.only || unread == len(resources) || !apierrors.IsForbidden(err) &&
				!apierrors.IsNotFound(err) {
				return fmt.Errorf("listing %s: %w", resource, err)
			}
			s.Hints = append(s.Hints, fmt.Sprintf("Not read: %s (%s).", resource, apierrors.ReasonForError(err)))
		}
		return nil
	}, nil
}

func (s *survey) isNamedByLimit(resource *gardener.Resource) bool {
	for _, limit := range s.set.Config.Server.ResourceAdmission.Limits {
		if slices.Contains(limit.Resources, resource.Plural) && (slices.Contains(limit.APIGroups, resource.Group) ||
			slices.Contains(limit.APIGroups, "*")) {
			return true
		}
	}
	return false
}

func listPages(ctx context.Context, client dynamic.Interface, resource *gardener.Resource,
	visit func(manifest.Document) error) error {
	lister := client.Resource(schema.GroupVersionResource{Group: resource.Group, Version: resource.Version,
		Resource: resource.Plural})
	for next := ""; ; {
		page, err := lister.List(ctx, metav1.ListOptions{Limit: pageSize, Continue: next})
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			object, err := item.MarshalJSON()
			if err == nil {
				err = visit(manifest.Document{Type: item.GroupVersionKind(), JSON: object})
			}
			if err != nil {
				return err
			}
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}
