package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"example.com/garden-admission/internal/decode"
)

const (
	readTimeout   = 10 * time.Second
	probeLifetime = 10 * time.Minute
)

// selectorProbe comes back without its selector from an API server that does not pass selectors on.
var selectorProbe = authorizationv1.SubjectAccessReviewSpec{
	User: "gardener-admission-controller",
	ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Resource: "shoots", Namespace: "default",
		LabelSelector: &authorizationv1.LabelSelectorAttributes{
			RawSelector: "is-kubernetes-feature-gate-AuthorizeWithSelectors=enabled?"}},
}

// selectorSupport takes no lock, so that no request waits for another's read.
type selectorSupport struct {
	version atomic.Pointer[version.Version]
	probed  atomic.Pointer[probeResult]
}

type probeResult struct {
	supported bool
	at        time.Time
}

// SelectorsSupported implements state.Live.
func (c *Cluster) SelectorsSupported(ctx context.Context) (bool, error) {
	server, err := c.serverVersion(ctx)
	if err != nil {
		return false, err
	}
	if server.Major() > 1 || server.Minor() >= 34 {
		return true, nil
	}
	if last := c.selectors.probed.Load(); last != nil && time.Since(last.at) < probeLifetime {
		return last.supported, nil
	}
	var answer authorizationv1.SubjectAccessReview
	err = postReview(ctx, c.watches.Post().Param("dryRun", "All"), selectorProbe, &answer)
	if err != nil || answer.Spec.ResourceAttributes == nil {
		return false, fmt.Errorf("asking whether the API server supports selectors: %w", cmp.Or(err, errNoReview))
	}
	result := &probeResult{answer.Spec.ResourceAttributes.LabelSelector != nil, time.Now()}
	c.selectors.probed.Store(result)
	return result.supported, nil
}

func (c *Cluster) serverVersion(ctx context.Context) (*version.Version, error) {
	if known := c.selectors.version.Load(); known != nil {
		return known, nil
	}
	var info struct {
		GitVersion string `json:"gitVersion"`
	}
	body, err := c.watches.Get().AbsPath("/version").DoRaw(ctx)
	if err == nil {
		err = decode.Into(body, &info)
	}
	var parsed *version.Version
	if err == nil {
		parsed, err = version.ParseGeneric(info.GitVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the API server's version: %w", err)
	}
	c.selectors.version.Store(parsed)
	return parsed, nil
}

// learnServerVersion reads the version at the start, so that a later outage does not leave lists undecidable.
func (c *Cluster) learnServerVersion(ctx context.Context) {
	_ = retries.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) { // it fails only when ctx ends
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		_, err := c.serverVersion(ctx)
		return err == nil, nil
	})
}
