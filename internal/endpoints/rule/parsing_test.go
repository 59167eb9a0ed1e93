package rule

import (
	"context"
	"testing"
	"time"

	"example.com/garden-admission/pkg/admission"
)

func TestLargeDocumentsTakeTurnsAndSmallOnesDoNotWait(t *testing.T) {
	pass := func() admission.Verdict { return admission.Allow(Passed) }
	ParsingYAML(t.Context(), 1<<20, func() admission.Verdict {
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if got := ParsingYAML(impatient, 20<<10, pass); got.Allowed || got.Code != 429 {
			t.Errorf("a second large document got %+v", got)
		}
		if got := ParsingYAML(impatient, 16<<10, pass); !got.Allowed {
			t.Errorf("a small document got %+v", got)
		}
		return pass()
	})
	if got := ParsingYAML(t.Context(), 1<<20, pass); !got.Allowed {
		t.Errorf("the room was not given back: %+v", got)
	}
}
