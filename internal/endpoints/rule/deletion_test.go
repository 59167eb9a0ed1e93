package rule

import (
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/pkg/admission"
)

func TestWhatCountsAsADeletionStep(t *testing.T) {
	with := func(finalizers, spec string) []byte {
		return []byte(`{"metadata":{"finalizers":[` + finalizers + `]},"spec":` + spec + "}")
	}
	huge := "[" + strings.Repeat("1,", 100_000) + "1]"
	for name, c := range map[string]struct {
		object, old []byte
		want        bool
	}{
		"one of two alike goes":     {with(`"a"`, "1"), with(`"a","a"`, "1"), true},
		"one goes and one is added": {with(`"a","a"`, "1"), with(`"a","b","c"`, "1"), false},
		"they change places":        {with(`"b","a"`, "1"), with(`"a","b"`, "1"), false},
		"another spelling":          {with("", `{"a":1, "b":2}`), with(`"a"`, `{"b":2,"a":1}`), true},
		"a large number changes":    {with("", "9007199254740993"), with(`"a"`, "9007199254740992"), false},
		"a member comes":            {with("", `1,"more":null`), with(`"a"`, "1"), false},
		"past the limit on entries": {with("", huge), with(`"a"`, huge), true},
		"and changed":               {with("", huge), with(`"a"`, "[2,"+huge[1:]), false},
	} {
		call := Call{Request: &admission.Request{Operation: admissionv1.Update, Object: c.object, OldObject: c.old}}
		if got := call.IsDeletionStep(t.Context()); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
