package demo

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
)

func TestEveryPrintedLineGetsThePromisedVerdict(t *testing.T) {
	cfg, _, err := config.Parse(nil, config.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	garden, err := manifest.Load(sample.Garden(), logr.Discard())
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	go func() {
		out.CloseWithError(Run(ctx, Options{Garden: garden, Sample: true, Config: cfg, Address: "127.0.0.1", Out: out}))
	}()

	lines, heading, tried := bufio.NewScanner(printed), "", map[string]int{}
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "Ctrl-C") {
		line := lines.Text()
		if !strings.HasPrefix(line, "curl ") {
			heading = line
			continue
		}
		answer, err := exec.Command("sh", "-c", line+" --noproxy '*'").CombinedOutput()
		want := `"allowed":false`
		if strings.HasPrefix(heading, "# allowed") {
			want = `"allowed":true`
		}
		if err != nil || !strings.Contains(string(answer), want) {
			t.Errorf("%s: got %s, %v", heading, answer, err)
		}
		_, rest, _ := strings.Cut(line, "/webhooks/")
		tried["/webhooks/"+strings.Fields(rest)[0]+want]++
	}
	stop()
	if _, err := io.ReadAll(printed); err != nil || lines.Err() != nil {
		t.Fatal(err, lines.Err())
	}
	if want := 2 * (len(endpoints.Admissions) + len(endpoints.Authorizations)); len(tried) != want {
		t.Errorf("the lines cover %d of %d pairs of endpoint and verdict", len(tried), want)
	}
}
