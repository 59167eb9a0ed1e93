package engine

import (
	"errors"
	"fmt"
	"io"

	"example.com/garden-admission/internal/install/object"
)

// ErrConcurrent explains a change that someone else made in the middle of a run.
var ErrConcurrent = errors.New("another apply or destroy seems to be under way; try again when it has ended")

// Findings are what a preflight has found.
type Findings struct {
	// Refusals are the reasons why the run would fail.
	Refusals []error
	// Deletions describe what the run would delete.
	Deletions []string
	// Risky says that the run would do something that cannot be undone, or is probably a mistake.
	Risky bool

	deleted, newNamespaces map[string]bool
}

// Preflight returns a copy of c for a dry run, which writes nothing and fills Findings. Afterwards c deletes only
// what the dry run has listed.
func (c *Cluster) Preflight() *Cluster {
	c.Findings = &Findings{deleted: map[string]bool{}, newNamespaces: map[string]bool{}}
	view := *c
	view.Diff, view.Wait, view.Out, view.actual = true, false, io.Discard, c
	view.changed = map[string]bool{}
	return &view
}

// InPreflight is true in the dry run before an apply, and false in a diff.
func (c *Cluster) InPreflight() bool { return c.actual != nil }

// Refuse returns err, except in a preflight, which notes it and goes on to find the other faults.
func (c *Cluster) Refuse(err error) error {
	if err == nil || !c.InPreflight() {
		return err
	}
	c.Findings.Refusals = append(c.Findings.Refusals, err)
	return nil
}

// Warn is a notice that the operator must confirm, on a terminal or with --yes.
func (c *Cluster) Warn(format string, args ...any) {
	c.Notice(format, args...)
	if c.InPreflight() {
		c.Findings.Risky = true
	}
}

// announceDeletion lists a deletion during the preflight, and refuses an unlisted one during the real run. Old
// configuration is exempt: replacing it is routine, and a key rotation replaces some that did not exist before the run.
func (c *Cluster) announceDeletion(live *object.Object) error {
	ref, routine := object.RefOf(live), object.IsContentNamed(live)
	switch {
	case c.InPreflight():
		description := ref.String()
		if spec, _ := live.Object["spec"].(object.Fields); spec["type"] == "LoadBalancer" {
			description += ", with its load balancer"
		} else if routine {
			description += ", once no pod uses it"
		}
		c.Findings.Deletions = append(c.Findings.Deletions, description)
		c.Findings.deleted[ref.ID()], c.Findings.Risky = true, c.Findings.Risky || !routine
	case c.Findings != nil && !routine && !c.Findings.deleted[ref.ID()]:
		return fmt.Errorf("%s was not among the deletions listed at the start: %w", ref, ErrConcurrent)
	}
	return nil
}
