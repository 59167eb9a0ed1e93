package authorizer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// Selector is what a list or watch must be narrowed by.
type Selector struct {
	// OnLabels tells a label selector from a field selector.
	OnLabels bool
	Terms    []Term
}

// Term is one equality.
type Term struct{ Key, Value Pattern }

func label(key, value Pattern) *Selector { return &Selector{true, []Term{{key, value}}} }
func field(key, value Pattern) *Selector { return &Selector{false, []Term{{key, value}}} }

// Text gives the selector as kubectl takes it.
func (s *Selector) Text() Pattern {
	var terms []string
	for _, term := range s.Terms {
		terms = append(terms, string(term.Key+"="+term.Value))
	}
	return Pattern(strings.Join(terms, ","))
}

func (s *Selector) isOnName() bool {
	return s != nil && !s.OnLabels && s.Terms[0].Key == "metadata.name"
}

// match says whether a request's selector is met as Gardener sees it, which is when any of its requirements admits
// any of the terms, and whether it is pinned: equal to every term, so that it selects nothing else.
func (s *Selector) match(q *question) (met, pinned bool) {
	pinned = true
	for _, term := range s.Terms {
		key, value := term.Key.For(q.client), term.Value.For(q.client)
		var admitted, equal bool
		if s.OnLabels {
			admitted, equal = matchLabel(q.LabelRequirements(), key, value)
		} else {
			equal = slices.ContainsFunc(q.FieldRequirements(), func(r fields.Requirement) bool {
				return isEquality(r.Operator) && r.Field == key && r.Value == value
			})
		}
		met, pinned = met || admitted || equal, pinned && equal
	}
	return met, pinned
}

func matchLabel(requirements labels.Requirements, key, value string) (admitted, equal bool) {
	for _, r := range requirements {
		if r.Matches(labels.Set{key: value}) {
			admitted = true
			equal = equal || isEquality(r.Operator()) && r.Values().Len() == 1
		}
	}
	return admitted, equal
}

func isEquality(operator selection.Operator) bool {
	return operator == selection.Equals || operator == selection.DoubleEquals || operator == selection.In
}
