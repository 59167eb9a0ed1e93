package demo

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
)

func TestEveryPrintedLineGetsThePromisedVerdict(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	go func() {
		garden := &origin.Origin{Sample: true, Stderr: io.Discard}
		out.CloseWithError(run(ctx, garden, config.HTTPSListener{BindAddress: "127.0.0.1"}, true, out))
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

func TestTheTableFitsOnOneScreen(t *testing.T) {
	table, rest, _ := strings.Cut(instructions("https://127.0.0.1:12345", "tls.crt", true, false), "\n# ")
	lines := strings.Split(table, "\n")
	if len(lines) > 24 || slices.ContainsFunc(lines, func(line string) bool { return len(line) > 80 }) ||
		strings.Count(rest, "\ncurl ") != 1 {
		t.Errorf("got\n%s\n%s", table, rest)
	}
}
