package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/state"
)

const (
	maxPageSize = 500
	// maxPageGap is how long the pages so far are worth keeping while no other arrives.
	maxPageGap = 5 * time.Minute
)

var errBrokeOff = errors.New("reading the list")

// listing is a list that is under way. It is asked for in one piece at first, which the API server answers from its
// cache. The server's request timeout covers the whole answer, so after one that was too slow it is read in pages.
// They cost the server more: the cache ignores a limit at resourceVersion=0, so the first page has to be a consistent
// read, and before Kubernetes 1.34 the others come from etcd.
type listing struct {
	// pageSize is 0 for one piece.
	pageSize int
	// tooSlow is how long the last request took that failed for its slowness. It is at least a heartbeat, so that
	// pages grow again after quick failures.
	tooSlow time.Duration
	pages
}

// pages are those that have arrived.
type pages struct {
	objects []state.Trimmed
	// version is that of the first, and next the continue token of the last.
	version, next string
	arrived       time.Time
}

// list replaces the kind's objects in the Garden. After an error, the next call goes on with the same page.
func (f *feed) list(ctx context.Context) error {
	l := &f.listing
	if time.Since(l.arrived) > maxPageGap {
		l.pages = pages{}
	}
	for {
		started := time.Now()
		objects, meta, err := f.page(ctx)
		took := time.Since(started)
		switch {
		case err == nil:
			l.pages = pages{append(l.objects, objects...), cmp.Or(l.version, meta.ResourceVersion), meta.Continue, time.Now()}
			if l.next == "" {
				f.cluster.Garden.Replace(f.kind, l.objects)
				f.version, f.listing = l.version, listing{}
				f.health.note(listed)
				f.cluster.noteLoaded()
				return nil
			}
			if took < l.tooSlow/4 {
				l.pageSize = min(2*l.pageSize, maxPageSize)
			}
		case versionIsUnavailable(err) && l.next != "":
			// The server offers to go on at a newer version. The watch still begins at the first, so nothing is missed.
			offered := continueToken(err)
			if offered == "" || offered == l.next {
				l.pages = pages{}
				return err
			}
			l.next = offered
		case versionIsUnavailable(err) && f.version != "":
			f.version = "" // the latest
		case errors.Is(err, errBrokeOff) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) ||
			took > f.cluster.Heartbeat:
			l.pageSize, l.tooSlow = max(cmp.Or(l.pageSize, 4*maxPageSize)/4, 1), max(took, f.cluster.Heartbeat)
			return err
		default:
			return err
		}
	}
}

func versionIsUnavailable(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

func continueToken(err error) string {
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		return status.ErrStatus.Continue
	}
	return ""
}

// page reads the next page, or the list in one piece, and trims each object as it arrives.
func (f *feed) page(ctx context.Context) (objects []state.Trimmed, meta metav1.ListMeta, err error) {
	l := &f.listing
	parameters := map[string]string{"resourceVersion": f.version}
	if l.pageSize > 0 || l.next != "" {
		parameters = map[string]string{"resourceVersion": "", "limit": strconv.Itoa(l.pageSize), "continue": l.next}
	}
	// An API server may think for up to its request timeout before the first byte.
	answer, err := f.open(ctx, 3*f.cluster.Heartbeat, parameters)
	if err != nil {
		return nil, meta, err
	}
	defer answer.close()
	rest, err := answer.List(func(object []byte) error {
		objects = append(objects, f.kind.Trim(object))
		return nil
	})
	if err != nil {
		return nil, meta, fmt.Errorf("%w: %w", errBrokeOff, err)
	}
	var list struct {
		Metadata metav1.ListMeta `json:"metadata"`
	}
	switch err := decode.Into(rest, &list); {
	case err != nil || list.Metadata.ResourceVersion == "":
		return nil, meta, errors.New("the answer is no list") // and must not pass for an empty one
	case l.next != "" && list.Metadata.Continue == l.next:
		return nil, meta, errors.New("the list's pages do not advance")
	}
	answer.drain()
	return objects, list.Metadata, nil
}
