package endpoints

import (
	"encoding/json"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/telemetry"
)

// Where the commands find a Description in a live garden: the guard's is an annotation of its registration, and the
// server's is its answer to a hypothetical SubjectAccessReview for a resource of that name.
const (
	GuardName      = "garden-admission-guard"
	DescriptionKey = "garden-admission/description"
)

// Description is what a running guard or server says of itself.
type Description struct {
	Version string `json:"version"`
	// Supports is the range of Gardener versions, and Shadow says that Gardener's controller answers for it.
	Supports gardener.VersionRange `json:"supports"`
	Shadow   bool                  `json:"shadow,omitempty"`
	// Settings are those of its flags and its file.
	Settings config.Settings `json:"settings"`
}

// Running is what was found in a live garden. Either may be nil.
type Running struct {
	Guard  *Description `json:"guard"`
	Server *Description `json:"server"`
	// Unknown says why one of them could not be looked for.
	Unknown string `json:"unknown,omitempty"`
}

// FoundNothing is false for a nil Running, which stands for a garden that was not looked at.
func (r *Running) FoundNothing() bool { return r != nil && r.Guard == nil && r.Server == nil }

// Authorizes reports whether our authorizers answer.
func (r *Running) Authorizes() bool { return r.Server != nil && !r.Server.Shadow }

func (s *Set) Describe() string {
	text, _ := json.Marshal( // these types always encode
		Description{telemetry.Version(), gardener.SupportedVersions, s.InShadowMode, s.Config.Settings})
	return string(text)
}

// AsksForDescription reports whether a request is the commands' question for it.
func AsksForDescription(request *authorization.Request) bool {
	return request.Hypothetical && request.Resource == DescriptionKey
}
