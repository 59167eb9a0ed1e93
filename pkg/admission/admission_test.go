package admission

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	kubejson "sigs.k8s.io/json"
)

const aReview = `{"apiVersion":"admission.k8s.io/v1beta1","kind":"AdmissionReview","request":{"uid":"u\"1",` +
	`"name":"n","namespace":"ns","operation":"UPDATE","kind":{"group":"g","version":"v","kind":"K"},` +
	`"resource":{"resource":"ks"},"requestResource":{"resource":"r"},` +
	`"subResource":"status","userInfo":{"username":"me","groups":["a","b"]},"object":{"a":[1]},"oldObject":null}}`

func post(t *testing.T, h Handler, target, contentType string, body io.Reader) admissionv1.AdmissionReview {
	request := httptest.NewRequest(http.MethodPost, target, body)
	request.Header.Set("Content-Type", contentType)
	response := httptest.NewRecorder()
	h.ServeHTTP(response, request)
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(response.Body.Bytes(), &review); err != nil || response.Code != 200 ||
		response.Header().Get("Content-Type") != "application/json" {
		t.Fatalf("got %d %v %s", response.Code, response.Header(), response.Body)
	}
	return review
}

func TestProtocol(t *testing.T) {
	allowAll := Handler{Rule: func(context.Context, *Request) Verdict { return Allow("yes") }}
	padded := func(length int) string { return aReview + strings.Repeat(" ", length-len(aReview)) }
	for _, c := range []struct {
		name, contentType, body string
		code                    int32
	}{
		{"plain", "application/json", aReview, 200},
		{"with a charset", "Application/JSON ; charset=utf-8", aReview, 200},
		{"as large as the first buffer", "application/json", padded(64 << 10), 200},
		{"just under 7 MiB", "application/json", padded(7<<20 - 1), 200},
		{"7 MiB", "application/json", padded(7 << 20), 413},
		{"another content type", "application/jsonp", aReview, 400},
		{"empty", "application/json", "", 400},
		{"no request", "application/json", "{}", 400},
		{"cut short", "application/json", aReview[:50], 400},
	} {
		// With a length, and without.
		for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} {
			got := post(t, allowAll, "/", c.contentType, body)
			wantUID, wantVersion := "", ""
			if strings.HasPrefix(c.body, aReview) {
				wantUID, wantVersion = `u"1`, "admission.k8s.io/v1beta1"
			}
			if r := got.Response; r.Allowed != (c.code == 200) || r.Result.Code != c.code || string(r.UID) != wantUID ||
				got.APIVersion != wantVersion {
				t.Errorf("%s: got %s %+v", c.name, got.APIVersion, r)
			}
		}
	}
}

func TestAPanicRefusesWithoutRepeatingItsValue(t *testing.T) {
	var observed Verdict
	got := post(t, Handler{
		Rule:    func(context.Context, *Request) Verdict { panic("can" + "ary") },
		Observe: func(_ *Request, verdict Verdict) { observed = verdict },
	}, "/", "application/json", strings.NewReader(aReview)).Response
	if got.Allowed || got.Result.Code != 500 || got.UID == "" ||
		strings.Contains(observed.Message+observed.Detail, "canary") ||
		!strings.Contains(observed.Detail, "admission_test.go") {
		t.Errorf("got %+v, observed %+v", got, observed)
	}
}

func TestTheZeroVerdictRefuses(t *testing.T) {
	silent := Handler{Rule: func(context.Context, *Request) Verdict { return Verdict{} }}
	if got := post(t, silent, "/", "application/json", strings.NewReader(aReview)).Response; got.Allowed ||
		got.Result.Code != 403 {
		t.Errorf("got %+v", got)
	}
}

func TestTheRuleEndsBeforeTheCallerDoes(t *testing.T) {
	for target, longest := range map[string]time.Duration{"/": 10 * time.Second, "/?a=b&timeout=2s": 2 * time.Second,
		"/?timeout=1h": 10 * time.Second} {
		post(t, Handler{Rule: func(ctx context.Context, _ *Request) Verdict {
			if deadline, set := ctx.Deadline(); !set || time.Until(deadline) >= longest {
				t.Errorf("%s: the deadline is %v away", target, time.Until(deadline))
			}
			return Verdict{}
		}}, target, "application/json", strings.NewReader(aReview))
	}
}

func FuzzParseReview(f *testing.F) {
	for _, seed := range []string{aReview, `{"request":null}`, `{"request":{"uid":1}}`,
		`{"request":{"name":"a"},"request":{"Name":"b","object":"x"}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := ParseReview(body)
		var review admissionv1.AdmissionReview
		if kubejson.UnmarshalCaseSensitivePreserveInts(body, &review) != nil {
			if err == nil && !json.Valid(body) { // a wrong type in a field that we do not read may go unnoticed
				t.Error("invalid JSON passes")
			}
			return
		}
		r := review.Request
		if (r == nil) != (err != nil) {
			t.Fatalf("got %v; Kubernetes gives %v", err, r)
		} else if r == nil {
			return
		}
		want := &Request{
			string(r.UID), r.Kind, r.Resource, r.RequestResource, r.SubResource, r.Namespace, r.Name, r.Operation,
			r.UserInfo.Username, r.UserInfo.Groups, r.Object.Raw, r.OldObject.Raw, r.UserInfo.UID, got.UserExtra,
		}
		if len(r.UserInfo.Extra) > 0 && !json.Valid(got.UserExtra) {
			t.Errorf("got the extra %q, want %v", got.UserExtra, r.UserInfo.Extra)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}
