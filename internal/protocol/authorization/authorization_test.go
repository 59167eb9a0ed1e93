package authorization

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	kubejson "sigs.k8s.io/json"
)

func TestProtocol(t *testing.T) {
	handler := Handler{Observe: func(*Request, Decision) {}, Authorize: func(_ context.Context, r *Request) Decision {
		switch strings.Join(r.Groups, ",") {
		case "friends":
			return Decision{Outcome: Allowed, Reason: "friend", Message: "never sent"}
		case "rivals":
			return Decision{Outcome: NoOpinion, Message: `a "rival"`, Detail: "never sent"}
		case "crash":
			panic("crash")
		}
		return Decision{Outcome: NoOpinion}
	}}
	const v1, beta = `{"kind":"SubjectAccessReview","apiVersion":"authorization.k8s.io/v1",`,
		`{"kind":"SubjectAccessReview","apiVersion":"authorization.k8s.io/v1beta1",`
	const allowed, silent = `{"allowed":true,"reason":"gardener-admission-controller: friend"}`, `{"allowed":false}`
	failed := func(cause string) string {
		return `{"allowed":false,"reason":"cannot decide: ` + cause + `","evaluationError":"` + cause + `"}`
	}
	for _, c := range []struct{ body, head, status string }{
		{`{"spec":{"groups":["friends"]}}`, v1, allowed},
		{v1 + `"spec":{"group":["friends"]}}`, v1, silent},
		{beta + `"spec":{"group":["friends"]}}`, beta, allowed},
		{beta + `"spec":{"groups":["friends"]}}`, beta, silent},
		{`{"kind":"Other","apiVersion":"x","spec":{"groups":["rivals"]}}`, `{"kind":"Other","apiVersion":"x",`,
			`{"allowed":false,"reason":"a \"rival\""}`},
		{"spec:\n  groups: [friends]", v1, allowed},
		{"", v1, silent},
		{beta + `"spec":1}`, v1, failed("not a SubjectAccessReview: spec: must be a mapping")},
		{"a: [", v1, failed("not a SubjectAccessReview: it is neither JSON nor YAML")},
		{strings.Repeat("#", 65<<10), v1,
			failed("not a SubjectAccessReview: it is not a JSON object, and YAML may not be larger than 64 KiB")},
		{"{" + strings.Repeat(" ", 1<<20-2) + "}", v1, silent},
		{"{" + strings.Repeat(" ", 1<<20-1) + "}", v1, failed("the body is larger than 1048576 bytes")},
		{`{"spec":{"groups":["crash"]}}`, v1, failed("the authorizer failed on this request")},
	} {
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		if want := c.head + `"metadata":{},"spec":{},"status":` + c.status + "}\n"; response.Body.String() != want ||
			response.Code != 200 {
			t.Errorf("%.80s: got %d %s, want %s", c.body, response.Code, response.Body, want)
		}
	}
}

func TestTheWaitForRoomCountsTowardsTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deadline := time.Now().Add(9500 * time.Millisecond)
		slow := Handler{
			Authorize: func(ctx context.Context, _ *Request) Decision {
				if got, _ := ctx.Deadline(); !got.Equal(deadline) {
					t.Errorf("the deadline is off by %v", got.Sub(deadline))
				}
				time.Sleep(time.Second)
				return Decision{Outcome: Allowed}
			},
			Observe: func(_ *Request, decision Decision) {
				if decision.Outcome != Allowed {
					t.Errorf("got %+v", decision)
				}
			},
		}
		var requests sync.WaitGroup
		for range 5 { // there is room for four
			request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("{}"+strings.Repeat(" ", 1<<20-2)))
			request.Header.Set("Content-Type", "application/json")
			requests.Go(func() { slow.ServeHTTP(httptest.NewRecorder(), request) })
		}
		requests.Wait()
	})
}

func FuzzParseReview(f *testing.F) {
	f.Add([]byte(`{"spec":{"user":"u","groups":["g"],"resourceAttributes":{"verb":"list","group":"g","resource":"r",` +
		`"subresource":"s","namespace":"ns","name":"n","fieldSelector":{"rawSelector":"a=b"},` +
		`"labelSelector":{"requirements":[{"key":"k","operator":"In","values":["v"]}]}}}}`))
	f.Add([]byte(`{"spec":{"nonResourceAttributes":{"path":"/"},"User":"other"}}`))
	f.Add([]byte(`{"spec":{"resourceAttributes":{"verb":"get"},"resourceAttributes":null}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		var got review
		err := got.parse(t.Context(), body)
		var plain authorizationv1.SubjectAccessReview
		if !strings.HasPrefix(string(body), "{") || got.APIVersion == betaVersion ||
			err != nil && strings.Contains(err.Error(), "/spec/group") {
			return // the twin knows neither YAML nor v1beta1
		}
		if kubejson.UnmarshalCaseSensitivePreserveInts(body, &plain) != nil {
			if err == nil && !json.Valid(body) { // a wrong type in a field that we do not read may go unnoticed
				t.Error("invalid JSON passes")
			}
			return
		}
		want := &Request{User: plain.Spec.User, Groups: plain.Spec.Groups}
		if a := plain.Spec.ResourceAttributes; a != nil {
			want.Attributes = Attributes{a.Verb, a.Group, a.Resource, a.Subresource, a.Namespace, a.Name, a.FieldSelector,
				a.LabelSelector}
		}
		if err != nil || !reflect.DeepEqual(got.request(), want) {
			t.Errorf("got %#v, %v; want %#v", got.request(), err, want)
		}
	})
}

// The twins convert as kube-apiserver does for its own authorizers.
func FuzzSelectors(f *testing.F) {
	for _, seed := range [][4]string{
		{"a=b,c!=d", "", "", ""}, {"a in (b", "", "", ""}, {"a=b", "k", "In", "v"}, {"", "k", "NotIn", "v,w"},
		{"", "k", "Exists", ""},
		{"", "k", "Exists", "v"}, {"", "not a key", "In", "v"}, {"", "k", "Gt", "1"}, {"", "k", "In", ""},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3])
	}
	f.Fuzz(func(t *testing.T, raw, key, operator, valueList string) {
		a := Attributes{
			FieldSelector: &authorizationv1.FieldSelectorAttributes{RawSelector: raw},
			LabelSelector: &authorizationv1.LabelSelectorAttributes{RawSelector: raw},
		}
		wantLabels, labelErr := labels.Parse(raw)
		wantFields, fieldErr := fields.ParseSelector(raw)
		if values := strings.FieldsFunc(valueList, func(r rune) bool { return r == ',' }); operator != "" {
			a.LabelSelector.Requirements = []metav1.LabelSelectorRequirement{{Key: key,
				Operator: metav1.LabelSelectorOperator(operator), Values: values}}
			a.FieldSelector.Requirements = []metav1.FieldSelectorRequirement{{Key: key,
				Operator: metav1.FieldSelectorOperator(operator), Values: values}}
			wantLabels, labelErr = metav1.LabelSelectorAsSelector(
				&metav1.LabelSelector{MatchExpressions: a.LabelSelector.Requirements})
			wantFields, fieldErr = fields.Everything(), nil
			if len(values) == 1 && operator == "In" {
				wantFields = fields.OneTermEqualSelector(key, values[0])
			} else if len(values) == 1 && operator == "NotIn" {
				wantFields = fields.OneTermNotEqualSelector(key, values[0])
			}
		}
		if labelErr != nil {
			wantLabels = labels.Everything()
		}
		if fieldErr != nil {
			wantFields = fields.Everything()
		}
		if want, _ := wantLabels.Requirements(); a.LabelRequirements().String() != want.String() {
			t.Errorf("labels: got %v, want %v", a.LabelRequirements(), want)
		}
		if got, want := a.FieldRequirements(), wantFields.Requirements(); len(got)+len(want) > 0 &&
			!reflect.DeepEqual(got, want) {
			t.Errorf("fields: got %v, want %v", got, want)
		}
	})
}
