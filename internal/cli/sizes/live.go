package sizes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
)

const pageSize = 250

// listLive visits a live garden's objects, a page at a time: the resource that was asked for,
// or else those that the server's role may read and those that a limit names.
func (s *survey) listLive(ctx context.Context, garden *origin.Origin, visit func(manifest.Document) error) error {
	connection, err := garden.Connect()
	if err != nil {
		return err
	}
	connection.Timeout = time.Minute
	client, err := dynamic.NewForConfig(connection)
	if err != nil {
		return err
	}
	resources := slices.DeleteFunc(slices.Clone(query.KnownResources()), func(r *gardener.Resource) bool {
		return !r.Readable && !s.isNamedByLimit(r)
	})
	if s.only != nil {
		if s.only.Version == "" {
			return fmt.Errorf("name the version of %s too, as in %s.v1.%s", s.only, s.only.Plural, s.only.Group)
		}
		resources = slices.Compact([]*gardener.Resource{gardener.Namespaces, s.only})
		if kind := s.askerKind; kind != nil && kind != s.only {
			resources = append(resources, kind)
		}
	}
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
}

func (s *survey) isNamedByLimit(resource *gardener.Resource) bool {
	return slices.ContainsFunc(s.set.Config.Server.ResourceAdmission.Limits, func(limit config.Limit) bool {
		return slices.Contains(limit.Resources, resource.Plural) && config.Includes(limit.APIGroups, resource.Group)
	})
}

func listPages(ctx context.Context, client dynamic.Interface, kind *gardener.Resource,
	visit func(manifest.Document) error) error {
	lister := client.Resource(schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural})
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return lister.List(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object, err := json.Marshal(item)
		if err != nil {
			return err
		}
		return visit(manifest.Document{Type: item.GetObjectKind().GroupVersionKind(), JSON: object})
	})
}
