package telemetry_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	stdlog "log"
	"slices"
	"testing"

	"k8s.io/klog/v2"

	"example.com/garden-admission/internal/telemetry"
)

func TestLibrariesLogThroughOneLogger(t *testing.T) {
	var out bytes.Buffer
	telemetry.SetupLog(&out, "debug", "json")
	klog.Errorf("two\nlines")
	klog.V(8).Info("a response's body")
	stdlog.Print("http: TLS handshake error from 127.0.0.1:1: EOF")
	stdlog.Print("http2: panic serving 127.0.0.1:1")
	var got []string
	for line := range bytes.Lines(out.Bytes()) {
		var entry struct{ Level, Logger string }
		if err := json.Unmarshal(line, &entry); err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(entry.Level, " ", entry.Logger))
	}
	if want := []string{"error client-go", "debug net/http", "info net/http"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
