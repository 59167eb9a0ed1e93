package shadow

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/pkg/admission"
)

// smallBody is read in any case, to find the commands' question for our description.
const smallBody = 2 << 10

// ownHandler is nil unless we answer a request ourselves: at a path that the child lacks, or for a quarantine.
func (s *Shadow) ownHandler(r *http.Request) http.Handler {
	path := r.URL.Path
	if i := slices.IndexFunc(endpoints.Admissions, func(e *endpoints.Admission) bool { return e.Path == path }); i >= 0 {
		e := endpoints.Admissions[i]
		if e == endpoints.ClientWrites || e.IsAdded() && s.childLacks(path) {
			return s.set.AdmissionHandler(e)
		}
		if len(s.set.Garden.Quarantined()) == 0 {
			return nil
		}
		if request, err := admission.ParseReview(peek(r)); err == nil {
			if _, isRefused := s.set.Quarantine(request); isRefused {
				return s.set.AdmissionHandler(e)
			}
		}
	}
	for _, e := range endpoints.Authorizations {
		if e.Path != path {
			continue
		}
		if len(s.set.Garden.Quarantined()) == 0 && (r.ContentLength < 0 || r.ContentLength > smallBody ||
			!bytes.Contains(peek(r), []byte(endpoints.DescriptionKey))) {
			return nil
		}
		if request, err := authorization.ParseReview(peek(r)); err != nil ||
			s.set.Garden.InQuarantine(request.User) || endpoints.AsksForDescription(request) {
			return s.set.AuthorizationHandler(e)
		}
	}
	return nil
}

// peek leaves the body to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(io.LimitReader(r.Body, largestRequest)) // the next reader meets the same error
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
	return body
}

func (s *Shadow) childLacks(path string) bool {
	lacks, isKnown := s.lacks.Load(path)
	if !isKnown {
		status := s.again(&exchange{uri: path, body: []byte("{}")}).status
		if lacks = status == http.StatusNotFound; status != 0 {
			s.lacks.Store(path, lacks)
		}
	}
	return lacks.(bool)
}
