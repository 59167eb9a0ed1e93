package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

const asMetadata = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata"

// Get implements state.Live.
func (c *Cluster) Get(ctx context.Context, resource *gardener.Resource, key gardener.Key, extent state.Extent) ([]byte,
	error) {
	if key.Name == "" || resource.Namespaced && key.Namespace == "" ||
		len(rest.IsValidPathSegmentName(key.Name))+len(rest.IsValidPathSegmentName(key.Namespace)) > 0 {
		return nil, fmt.Errorf("%s %s: %w", resource.Kind, key, state.ErrNotFound)
	}
	get, err := request(c.reads, resource, key.Namespace)
	if err != nil {
		return nil, err
	}
	if extent == state.MetadataOnly {
		get.SetHeader("Accept", asMetadata)
	}
	object, err := c.read(ctx, resource, get.Name(key.Name))
	var head struct {
		Metadata gardener.Key `json:"metadata"`
	}
	if err == nil && (decode.Into(object, &head) != nil || head.Metadata.Name != key.Name) {
		err = errors.New("the answer is not that object") // and must not pass for one without labels
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", resource.Kind, key, err)
	}
	return object, nil
}

// List implements state.Live.
func (c *Cluster) List(ctx context.Context, resource *gardener.Resource, query state.Query) ([][]byte, error) {
	var items [][]byte
	for next := ""; ; {
		get, err := request(c.reads, resource, query.Namespace)
		if err != nil {
			return nil, err
		}
		if query.Extent == state.MetadataOnly {
			get.SetHeader("Accept", asMetadata+"List")
		}
		get.Param("limit", strconv.FormatInt(query.Limit-int64(len(items)), 10))
		for name, value := range map[string]string{"labelSelector": query.LabelSelector, "fieldSelector": query.FieldSelector,
			"continue": next} {
			if value != "" {
				get.Param(name, value)
			}
		}
		var page struct {
			Metadata *struct {
				Continue string `json:"continue"`
			} `json:"metadata"`
			Items []decode.Raw `json:"items"`
		}
		body, err := c.read(ctx, resource, get)
		if err == nil {
			err = decode.Into(body, &page)
		}
		if err == nil && page.Metadata == nil {
			err = errors.New("the answer is no list")
		}
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource, err)
		}
		for _, item := range page.Items {
			items = append(items, item)
		}
		// With a selector, a page may come back short although more objects match.
		if next = page.Metadata.Continue; next == "" || int64(len(items)) >= query.Limit {
			return items, nil
		}
	}
}

func (c *Cluster) read(ctx context.Context, resource *gardener.Resource, get *rest.Request) ([]byte, error) {
	ctx = logr.NewContext(ctx, logr.Discard()) // the refusal that follows a failure is logged, within limits
	result := get.Do(ctx)
	if apierrors.IsUnauthorized(result.Error()) { // which has made the client read its token file again
		result = get.Do(ctx)
	}
	err := result.Error()
	switch {
	case err == nil:
		return result.Raw()
	case apierrors.IsNotFound(err) && namesAnObject(err):
		return nil, state.ErrNotFound
	case apierrors.IsNotFound(err):
		return nil, state.ErrNotServed
	case apierrors.IsForbidden(err) && resource.Readable:
		if _, logged := c.forbidden.LoadOrStore(resource, nil); !logged {
			c.log.Error(err, "Our role may not read a resource; decisions that need it treat the read as failed", "resource",
				resource.String())
		}
	}
	return nil, err
}

// namesAnObject tells a 404 for an object from one for a whole API, or from a proxy's.
func namesAnObject(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	return isStatus && !apierrors.IsUnexpectedServerError(err) && status.ErrStatus.Details != nil &&
		status.ErrStatus.Details.Name != ""
}
