// Package auditlog reads the audit logs of kube-apiserver and gardener-apiserver. It streams them, and keeps only a
// hash of each request that it passes on.
package auditlog

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"time"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/source/files"
)

// Reader passes on the answered requests of some users, in the order of the logs. It leaves out operators' probes.
type Reader struct {
	Stdin io.Reader
	// Whose names the wanted users in a sentence, such as "this client".
	Whose  string
	Wanted func(user string, groups []string) bool
	Each   func(*Event) error

	summary *Summary
	file    *File
	seed    maphash.Seed
	seen    map[uint64]struct{}
	// sorts says which of usualRequests were seen.
	sorts [len(usualRequests)]bool
}

// Read reads files and folders, of which - is Stdin. It fails if they hold no event at all, or if Each fails.
func (r *Reader) Read(paths []string) (*Summary, error) {
	r.summary = &Summary{Findings: map[hardening.Rule]int{}}
	r.seed, r.seen = maphash.MakeSeed(), map[uint64]struct{}{}
	if err := (files.Walker{Visit: r.readStream}).Paths(paths, r.Stdin); err != nil {
		return nil, fmt.Errorf("audit log: %w", err)
	}
	r.finish()
	if r.summary.From.IsZero() {
		cause := cmp.Or(append(r.summary.Unread(), "The folder is empty.")...)
		return nil, errors.New("no audit event could be read. " + cause)
	}
	return r.summary, nil
}

func (r *Reader) readStream(path string, source io.Reader) (err error) {
	r.file = &File{Path: path}
	r.summary.Files = append(r.summary.Files, r.file)
	r.file.Lines, err = eachValue(source, r.readValue)
	return err
}

func (r *Reader) readValue(line int, value []byte, problem error) error {
	var logged record
	if problem == nil && value[0] == '{' {
		problem = decode.Into(value, &logged)
	}
	if problem == nil && logged.Items != nil {
		for _, item := range logged.Items {
			if err := r.readValue(line, item, nil); err != nil {
				return err
			}
		}
		return nil
	}
	var e *Event
	if problem == nil {
		e, problem = r.wantedEvent(&logged)
	}
	if problem != nil {
		r.file.addBadLine(line, problem)
	}
	if e == nil {
		return nil
	}
	e.Path, e.Line = r.file.Path, line
	r.identify(e, cmp.Or(logged.AuditID, logged.Received))
	r.count(e)
	return r.Each(e)
}

func (r *Reader) wantedEvent(logged *record) (*Event, error) {
	received, err := logged.validate()
	if err != nil {
		return nil, err
	}
	r.file.include(received)
	r.summary.include(received)
	who := cmp.Or(logged.ImpersonatedUser, logged.User)
	if logged.Stage == "RequestReceived" || len(who.Extra.Hypothetical) > 0 || !r.Wanted(who.Username, who.Groups) {
		return nil, nil
	}
	e, err := logged.event(who)
	if e != nil {
		e.Time = received
	}
	return e, err
}

// identify recognises a request at a later stage, in an overlapping file, or in the other API server's log, where its
// time differs a little. A client can choose the auditID, so that alone would let it hide one request behind another.
func (r *Reader) identify(e *Event, auditID string) {
	type identity struct {
		auditID, user, request, decision string
		minute                           int64
	}
	request := e.String()
	for _, shift := range []time.Duration{-time.Minute, time.Minute, 0} {
		e.ID = maphash.Comparable(r.seed, identity{auditID, e.User, request, e.Decision, e.Time.Add(shift).Unix() / 60})
		if _, e.Repeat = r.seen[e.ID]; e.Repeat {
			return
		}
	}
	r.seen[e.ID] = struct{}{}
}

func (r *Reader) count(e *Event) {
	if !e.Repeat {
		r.file.Requests++
		r.summary.Requests++
	}
	for i, usual := range usualRequests {
		r.sorts[i] = r.sorts[i] || usual.matches(e)
	}
	for _, rule := range e.Findings {
		id := e.ID ^ maphash.String(r.seed, string(rule))
		if _, isCounted := r.seen[id]; !isCounted {
			r.seen[id] = struct{}{}
			r.summary.Findings[rule]++
		}
	}
}
