package state

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/garden-admission/internal/gardener"
)

// Reader makes the live reads that the views of one request want, each once. What it reads is not kept, because nothing
// would remove an object whose deletion the watch had already delivered.
type Reader struct {
	garden *Garden
	live   Live

	mu   sync.Mutex
	made map[read]*answer
}

type read struct {
	resource *gardener.Resource
	key      gardener.Key
	extent   Extent
}

// answer has no object if there is none, and an error if that is unknown.
type answer struct {
	object []byte
	record record
	err    error
	given  chan struct{}
}

func (g *Garden) Reader(live Live) *Reader { return &Reader{garden: g, live: live} }

// Settle reports whether a condition holds of the garden as it is now. A client can be ahead of our watch, so while the
// condition is false, the objects that it looked at are read one by one. An error says that the answer is unknown.
// The condition must be false wherever it lacks information: true is final.
func (r *Reader) Settle(ctx context.Context, holds func(*View) bool) (bool, error) {
	view := r.garden.View()
	return r.settle(ctx, &view, func() bool { return holds(&view) }, func(read) bool { return true })
}

// CatchUp is Settle for Gardener's own rules, which go by a cache: it reads only what the view lacks, and if that
// fails, the condition stays false.
func (r *Reader) CatchUp(ctx context.Context, view *View, holds func() bool) {
	_, _ = r.settle(ctx, view, holds, func(wanted read) bool { return wanted.extent != Update })
}

func (r *Reader) settle(ctx context.Context, v *View, holds func() bool, helps func(read) bool) (_ bool, err error) {
	for {
		v.wanted, v.Absent = v.wanted[:0], nil
		if holds() {
			return true, nil
		}
		next := slices.IndexFunc(v.wanted, helps)
		if next < 0 || v.Unloaded != nil {
			return false, err
		}
		if v.answers == nil {
			v.answers = map[read]*answer{}
		}
		got := r.answer(ctx, v.wanted[next])
		if v.answers[v.wanted[next]] = got; !errors.Is(got.err, ErrUnchanged) {
			err = cmp.Or(err, got.err)
		}
	}
}

func (r *Reader) answer(ctx context.Context, wanted read) *answer {
	r.mu.Lock()
	a := r.made[wanted]
	if a == nil {
		if r.made == nil {
			r.made = map[read]*answer{}
		}
		a = &answer{given: make(chan struct{}), err: errors.New("the read was abandoned")}
		r.made[wanted] = a
		r.mu.Unlock()
		defer close(a.given)
		a.object, a.record, a.err = r.get(ctx, wanted)
		return a
	}
	r.mu.Unlock()
	select {
	case <-a.given:
		return a
	case <-ctx.Done():
		return &answer{err: ctx.Err()}
	}
}

func (r *Reader) get(ctx context.Context, wanted read) ([]byte, record, error) {
	object, err := r.live.Get(ctx, wanted.resource, wanted.key, wanted.extent)
	switch kind := KindOf(wanted.resource); {
	case errors.Is(err, ErrNotFound),
		errors.Is(err, ErrNotServed) && kind != nil && r.garden.tables[kind.Resource].phase.Load() == missing:
		return nil, nil, nil
	case err != nil:
		return nil, nil, err
	case kind != nil && wanted.extent != MetadataOnly:
		return object, kind.Trim(object).record, nil
	}
	return object, nil, nil
}

// answerTo gives nil while the answer is unknown.
func (v *View) answerTo(wanted read) *answer {
	given := v.answers[wanted]
	if given == nil && !v.Discreet {
		v.wanted = append(v.wanted, wanted)
	}
	if given == nil || given.err != nil {
		return nil
	}
	return given
}

// Live gives an object's JSON once a Reader has read it, and nil until then or if it does not exist.
func (v *View) Live(resource *gardener.Resource, key gardener.Key, extent Extent) []byte {
	if given := v.answerTo(read{resource, key, extent}); given != nil {
		return given.object
	}
	return nil
}

// IsAbsent reports whether a Reader has found that an object does not exist.
func (v *View) IsAbsent(resource *gardener.Resource, key gardener.Key, extent Extent) bool {
	given := v.answerTo(read{resource, key, extent})
	return given != nil && given.object == nil
}

// Holds evaluates a condition without a live read. If it is false, certain says that no read could change that.
func (v *View) Holds(condition func(*View) bool) (holds, certain bool) {
	v.wanted = v.wanted[:0]
	holds = condition(v)
	return holds, holds || len(v.wanted) == 0
}
