package shadow

import (
	"bytes"
	"net/http"
	"strings"

	"example.com/garden-admission/internal/endpoints"
)

// ownHandler is nil unless we answer a request ourselves, and the child never sees it.
func (s *Shadow) ownHandler(x *exchange) http.Handler {
	// Only while a client may be in quarantine does an ordinary request wait to be parsed.
	mayBeQuarantined := !s.set.Garden.KnowsQuarantines() || len(s.set.Garden.Quarantined()) > 0
	isOurs, speaksAdmission := false, x.admission != nil
	mayAskForDescription := !speaksAdmission && bytes.Contains(x.body, []byte(endpoints.DescriptionKey))
	if mayBeQuarantined && len(x.body) > 0 || mayAskForDescription {
		if r := s.parse(x); r == nil {
			isOurs = mayBeQuarantined // we refuse it, since the child might read a quarantined user in it
		} else {
			isOurs = r.isOurs()
			_, speaksAdmission = r.(*admissionReview)
		}
	}
	switch {
	case !isOurs && !s.childLacks(x):
		return nil
	case speaksAdmission:
		return s.set.AdmissionHandler(x.admission)
	}
	return s.set.AuthorizationHandler(x.authorization)
}

// childLacks asks the child once for each path that we know. Our chart registers them all.
func (s *Shadow) childLacks(x *exchange) bool {
	if x.label == unknownEndpoint || x.admission == endpoints.ClientWrites {
		return x.label != unknownEndpoint
	}
	if lacks, isKnown := s.lacks.Load(x.label); isKnown {
		return lacks == true
	}
	reply := s.child.ask(x.request.Context(), x.request, strings.NewReader("{}"))
	if reply.err == nil {
		s.lacks.Store(x.label, reply.status == http.StatusNotFound)
	}
	return reply.status == http.StatusNotFound
}
