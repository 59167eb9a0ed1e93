package authorization

import (
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// The library words a label selector's mistakes in time that grows with the square of their number. kube-apiserver
// sends requirements, never raw selectors, and only valid ones.
const longestRawSelector = 4 << 10

// FieldRequirements lists the valid requirements of the field selector. One that does not parse has none.
func (a *Attributes) FieldRequirements() fields.Requirements {
	selector := a.FieldSelector
	if selector == nil {
		return nil
	}
	if len(selector.Requirements) == 0 {
		parsed, err := fields.ParseSelector(selector.RawSelector)
		if err != nil {
			return nil
		}
		return parsed.Requirements()
	}
	var valid fields.Requirements
	for _, r := range selector.Requirements {
		if operator, known := fieldOperators[r.Operator]; known && len(r.Values) == 1 {
			valid = append(valid, fields.Requirement{Field: r.Key, Operator: operator, Value: r.Values[0]})
		}
	}
	return valid
}

// LabelRequirements lists the valid requirements of the label selector. One that does not parse has none.
func (a *Attributes) LabelRequirements() labels.Requirements {
	selector := a.LabelSelector
	if selector == nil || len(selector.Requirements) == 0 && len(selector.RawSelector) > longestRawSelector {
		return nil
	}
	if len(selector.Requirements) == 0 {
		parsed, err := labels.ParseToRequirements(selector.RawSelector)
		if err != nil {
			return nil
		}
		return parsed
	}
	var valid labels.Requirements
	for _, r := range selector.Requirements {
		if requirement, err := labels.NewRequirement(r.Key, labelOperators[r.Operator], r.Values); err == nil {
			valid = append(valid, *requirement)
		}
	}
	return valid
}

var fieldOperators = map[metav1.FieldSelectorOperator]selection.Operator{
	metav1.FieldSelectorOpIn:    selection.Equals,
	metav1.FieldSelectorOpNotIn: selection.NotEquals,
}

var labelOperators = map[metav1.LabelSelectorOperator]selection.Operator{
	metav1.LabelSelectorOpIn:           selection.In,
	metav1.LabelSelectorOpNotIn:        selection.NotIn,
	metav1.LabelSelectorOpExists:       selection.Exists,
	metav1.LabelSelectorOpDoesNotExist: selection.DoesNotExist,
}

// Selectors gives the valid requirements as kubectl takes them.
func (a *Attributes) Selectors() (onLabels, onFields string) {
	var terms []string
	for _, r := range a.FieldRequirements() {
		terms = append(terms, r.Field+string(r.Operator)+fields.EscapeValue(r.Value))
	}
	return labels.NewSelector().Add(a.LabelRequirements()...).String(), strings.Join(terms, ",")
}

// SetSelectors is the reverse. Either may be empty.
func (a *Attributes) SetSelectors(onLabels, onFields string) {
	if onLabels != "" {
		a.LabelSelector = &authorizationv1.LabelSelectorAttributes{RawSelector: onLabels}
	}
	if onFields != "" {
		a.FieldSelector = &authorizationv1.FieldSelectorAttributes{RawSelector: onFields}
	}
}
