package rule

import (
	"context"
	"net/http"

	"golang.org/x/sync/semaphore"

	"example.com/garden-admission/pkg/admission"
)

// The YAML parser can take a hundred times the memory of its input, and tenants write that input.
const (
	smallYAML   = 16 << 10
	yamlAtOneGo = 1 << 20
)

var yamlRoom = semaphore.NewWeighted(yamlAtOneGo)

// ParsingYAML runs a check of that many bytes of YAML, once there is room. Small documents never wait.
func ParsingYAML(ctx context.Context, size int, check func() admission.Verdict) admission.Verdict {
	if size > smallYAML && size <= yamlAtOneGo { // a larger one is refused unread
		if yamlRoom.Acquire(ctx, int64(size)) != nil {
			return admission.Deny(http.StatusTooManyRequests, Overloaded,
				"too many large documents are being checked; try again")
		}
		defer yamlRoom.Release(int64(size))
	}
	return check()
}
