package engine

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/install/object"
)

// Render prints the set's objects as YAML documents, without the values of Secrets.
func Render(out io.Writer, cluster string, set Set) error {
	origin := "# " + cluster + " cluster"
	if set.Name != "" {
		origin += ", set " + set.Name
	}
	for _, o := range set.Objects {
		if set.Name != "" {
			o = set.Owned(o)
		}
		if _, err := fmt.Fprintf(out, "---\n%s\n%s", origin, object.YAML(object.Redacted(o).Object)); err != nil {
			return err
		}
	}
	return nil
}

// report records a change, as a line of progress or as a diff. Before or after is nil if there is no object then.
func (c *Cluster) report(before, after *object.Object) error {
	ref := object.RefOf(cmp.Or(after, before))
	repeated := c.changed[ref.ID()]
	c.changed[ref.ID()] = true
	switch {
	case c.Diff && repeated, c.InPreflight():
	case c.Diff:
		return writeDiff(c.Out, c.Name+": "+ref.String(), before, after)
	case before == nil:
		c.Progress("  created %s", ref)
	case after == nil:
		c.Progress("  deleted %s", ref)
	default:
		c.Progress("  updated %s", ref)
	}
	return nil
}

func writeDiff(out io.Writer, title string, before, after *object.Object) error {
	diff := difflib.UnifiedDiff{FromFile: title + " (live)", ToFile: title + " (wanted)", Context: 3}
	if before != nil {
		diff.A = yamlLines(object.Redacted(before))
	}
	if after != nil {
		shown := object.Redacted(after)
		if before != nil && after.GetKind() == "Secret" {
			markChangedValues(before, after, shown)
		}
		diff.B = yamlLines(shown)
	}
	return difflib.WriteUnifiedDiff(out, diff)
}

func markChangedValues(before, after, shown *object.Object) {
	previous, _ := before.Object["data"].(object.Fields)
	next, _ := after.Object["data"].(object.Fields)
	masked, _ := shown.Object["data"].(object.Fields)
	for key, value := range next {
		if old, existed := previous[key]; existed && old != value {
			masked[key] = "(redacted, changed)"
		}
	}
}

func yamlLines(o *object.Object) []string {
	return slices.Collect(strings.Lines(object.YAML(withoutBookkeeping(o))))
}

// withoutBookkeeping leaves out what the API server and controllers maintain.
func withoutBookkeeping(o *object.Object) object.Fields {
	fields := o.DeepCopy().Object
	delete(fields, "status")
	for _, key := range []string{"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"} {
		unstructured.RemoveNestedField(fields, "metadata", key)
	}
	return fields
}
