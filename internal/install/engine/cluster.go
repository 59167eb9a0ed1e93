// Package engine applies, prunes, awaits and deletes named sets of objects on a cluster.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/object"
)

const fieldManager = "garden-installer"

// Options say how a run treats the cluster.
type Options struct {
	// Diff prints each change to Out instead of making it.
	Diff bool
	// Wait allows the run to block until objects are healthy or gone.
	Wait bool
	// Timeout replaces the limit of every wait, unless it is zero.
	Timeout time.Duration
	// Adopt takes over existing objects that belong to no set.
	Adopt bool
	// AcceptClusters allows other clusters than those that the inventories name.
	AcceptClusters bool
	// Out receives progress and differences. Notices receives warnings.
	Out, Notices io.Writer
}

// Cluster is one run's access to one API server. It is not for concurrent use.
type Cluster struct {
	Options
	// Name is the cluster's role in messages.
	Name      string
	Host      string
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	// Findings are nil unless the run has a preflight.
	Findings *Findings

	// actual is the Cluster that Preflight was called on, and nil outside a preflight.
	actual *Cluster
	// changed holds the IDs of objects, and noticed the notices already printed.
	changed, noticed map[string]bool
	noVPACRD         bool
}

// Connect makes no request yet.
func Connect(name string, config *rest.Config, options Options) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // One request at a time needs no throttle.
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NewWarningWriter(options.Notices, rest.WarningWriterOptions{Deduplicate: true})
	config.Timeout = cmp.Or(config.Timeout, time.Minute)
	c := &Cluster{Options: options, Name: name, Host: config.Host, changed: map[string]bool{}, noticed: map[string]bool{}}
	var err error
	if c.Dynamic, err = dynamic.NewForConfig(config); err == nil {
		c.Discovery, err = discovery.NewDiscoveryClientForConfig(config)
	}
	return c, err
}

// Changed tells whether the run has changed anything, or in a diff, would.
func (c *Cluster) Changed() bool { return len(c.changed) > 0 }

// MarkChanged counts an object as different from what is wanted, in a way that a diff cannot print.
func (c *Cluster) MarkChanged(ref object.Ref) { c.changed[ref.ID()] = true }

// Progress prints a line, except in a diff.
func (c *Cluster) Progress(format string, args ...any) {
	if !c.Diff {
		fmt.Fprintf(c.Out, format+"\n", args...)
	}
}

// Notice prints a warning, once per text.
func (c *Cluster) Notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !c.noticed[text] {
		c.noticed[text] = true
		fmt.Fprintln(c.Notices, "notice:", text)
	}
}

// Client is for the kind and namespace of ref.
func (c *Cluster) Client(ref object.Ref) dynamic.ResourceInterface {
	return c.Dynamic.Resource(ref.Resource()).Namespace(ref.Namespace)
}

// Get returns nil only if the API server says that there is no such object or kind.
func (c *Cluster) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	live, err := c.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && (!apierrors.IsUnexpectedServerError(err) || c.hasNoCRD(ctx, ref)) {
		return nil, nil
	}
	return live, c.failed("reading", ref, err)
}

// hasNoCRD is the only reason to read a 404 for a whole kind as "no objects". Such a 404 can also come from a proxy,
// or from a CRD that does not serve the version.
func (c *Cluster) hasNoCRD(ctx context.Context, ref object.Ref) bool {
	if !ref.IsCustom() {
		return false
	}
	crd, err := c.Get(ctx, crdOf(ref))
	return crd == nil && err == nil
}

// Get reads an object as its Go type, or returns nil.
func Get[T any](ctx context.Context, c *Cluster, ref object.Ref) (*T, error) {
	live, err := c.Get(ctx, ref)
	if live == nil {
		return nil, err
	}
	return object.As[T](live)
}

// List finds objects of ref's kind, narrowed by its namespace and name if it has them. A custom kind that the
// cluster lacks has no objects.
func List[T any](ctx context.Context, c *Cluster, ref object.Ref, labelSelector string) ([]*T, error) {
	options := metav1.ListOptions{LabelSelector: labelSelector}
	if ref.Name != "" {
		options.FieldSelector = "metadata.name=" + ref.Name
	}
	list, err := c.Client(ref).List(ctx, options)
	if apierrors.IsNotFound(err) && c.hasNoCRD(ctx, ref) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing %s in the %s cluster: %w", ref.Resource().GroupResource(), c.Name, err)
	}
	items := make([]*T, len(list.Items))
	for i := range list.Items {
		if items[i], err = object.As[T](&list.Items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// UID identifies the cluster. It is that of kube-system, which survives a restore of etcd and a change of address.
func (c *Cluster) UID(ctx context.Context) (string, error) {
	ref := object.NewRef("v1", "Namespace", "", metav1.NamespaceSystem)
	namespace, err := c.Client(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return "", c.failed("reading", ref, err)
	}
	return string(namespace.GetUID()), nil
}

// Version is the stated Kubernetes version or, if that is empty, the cluster's.
func (c *Cluster) Version(stated string) (*semver.Version, error) {
	if stated == "" {
		info, err := c.Discovery.ServerVersion()
		if err != nil {
			return nil, fmt.Errorf("reading the version of the %s cluster: %w", c.Name, err)
		}
		stated = info.GitVersion
	}
	version := input.Version(stated)
	if version == nil {
		return nil, fmt.Errorf("the %s cluster has the version %q, which is not understood; state one in the file", c.Name,
			stated)
	}
	return version, nil
}

func (c *Cluster) failed(action string, ref object.Ref, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s in the %s cluster: %w", action, ref, c.Name, err)
}
