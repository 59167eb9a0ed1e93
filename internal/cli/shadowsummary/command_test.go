package shadowsummary

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/garden-admission/internal/cli/term"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/server/shadow"
	"example.com/garden-admission/internal/telemetry"
)

const authorizer = "/webhooks/auth/seed"

var (
	start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	read  = shadow.Permission{Client: "gardenlet", Verb: "get", Resource: "secrets"}
	write = shadow.Permission{Verb: "CREATE", Resource: "secrets"}
)

// pod has agreed on some requests of one sort, one a second.
func pod(host string, p shadow.Permission, agreed int, edits ...func(*shadow.Summary)) *shadow.Summary {
	s := &shadow.Summary{
		Process: shadow.Process{Host: host, Since: start, Until: start.Add(time.Duration(agreed) * time.Second),
			Version: "v1.0.0", GardenerVersion: "v1.150.0", Compared: agreed},
		Counts: shadow.Counts{Results: map[string]int{"agreed": agreed}, Endpoints: []shadow.Endpoint{{
			Endpoint: authorizer, Results: map[string]int{"agreed": agreed},
			Permissions: []shadow.Usage{{Permission: p, Compared: agreed, Allowed: agreed}},
		}}},
	}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func unexplained(s *shadow.Summary) {
	s.Results[difference.Unexplained]++
	s.Differences = []shadow.Difference{{Cause: difference.Unknown, Endpoint: "/new\x1b[2J", Count: 1}}
}

func asJSON(summaries ...*shadow.Summary) (text string) {
	for _, s := range summaries {
		indented, _ := json.MarshalIndent(s, "", "  ")
		text += string(indented) + "\n"
	}
	return text
}

func asLog(format, prefix string, summaries ...*shadow.Summary) (text string) {
	var out strings.Builder
	log := telemetry.SetupLog(&out, "info", format)
	for _, s := range summaries {
		log.Info(shadow.SummaryMessage, "summary", s)
	}
	log.Info("Refused", "user", `Shadow summary","summary":{"compared":5000}`, "request", `Shadow summary {"summary":1`)
	for line := range strings.Lines(out.String()) {
		text += prefix + line
	}
	return text
}

func run(stdin string, arguments ...string) (output string, code int) {
	var out strings.Builder
	command := Command()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(append([]string{}, arguments...))
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	err := command.Execute()
	if code, is := errors.AsType[term.ExitCode](err); is || err == nil {
		return out.String(), int(code)
	}
	return "Error: " + err.Error(), 2
}

func TestVerdicts(t *testing.T) {
	a, b, early := pod("a", read, 600), pod("b", write, 400), pod("a", read, 500)
	differing := pod("a", read, 1, unexplained)
	newer := pod("c", read, 1, func(s *shadow.Summary) { s.GardenerVersion = "v1.151.0" })
	pending := pod("c", read, 1, func(s *shadow.Summary) { s.Pending = 1 })
	compact, _ := json.Marshal(b)
	const pass = "Pass: no unexplained difference in 1000 compared requests\n"
	for name, c := range map[string]struct {
		input string
		code  int
		want  string
	}{
		"summaries": {asJSON(a, b, pod("idle", read, 0)), 0, pass},
		"one twice": {asJSON(early, a, b, early), 0, pass},
		"JSON logs": {asLog("json", "", early, a, b), 0, pass},
		"text logs": {asLog("text", "", early, a, b), 0, pass},
		"prefixes": {asLog("json", "[pod/a/c] 2027-01-01T00:00:00.1Z ", a) + asLog("text", "[pod/b/c] ", b), 0,
			pass},
		"a mixture":        {asLog("json", "", a) + string(compact), 0, pass},
		"saved on Windows": {"\ufeff" + strings.ReplaceAll(asJSON(a, b), "\n", "\r\n"), 0, pass},
		"a restart":        {asJSON(a, pod("a", write, 400, func(s *shadow.Summary) { s.ID = "2" })), 0, pass},
		"differences":      {asJSON(differing, pod("b", read, 1, unexplained)), 1, "Fail: 2 unexplained"},
		"a control code":   {asJSON(differing), 1, `/new\x1b[2J`},
		"little traffic":   {asJSON(early, b), 2, "Too little traffic"},
		"only reads":       {asJSON(pod("a", read, 5000)), 2, "both at an authorizer and"},
		"two Gardeners":    {asJSON(a, b, newer), 2, "versions"},
		"an open mismatch": {asJSON(a, b, pending), 2, "On c, mismatches"},
		"nothing":          {"", 2, "no summary"},
		"a log's tail":     {asLog("json", ""), 2, "--tail=-1"},
		"a silent pod":     {asLog("json", "[pod/a/c] ", a, b) + asLog("json", "[pod/z/c] "), 2, "pod/z has no summary"},
		"a cut line":       {asJSON(a, b) + asLog("json", "", a)[:200], 2, "cut short"},
		"joined lines":     {strings.TrimSpace(asJSON(a, b)) + asJSON(differing), 2, "a line of its own"},
		"other JSON":       {"{\n\"kind\": \"Pod\"}", 2, "line 1 is not one pod's /shadow.json"},
	} {
		if output, code := run(c.input, "-"); code != c.code || !strings.Contains(output, c.want) {
			t.Errorf("%s: exit code %d, %s", name, code, output)
		}
	}
}

func TestFlags(t *testing.T) {
	input := asJSON(pod("a", read, 2), pod("b", write, 1))
	short, code := run(input, "-", "--min-requests=3")
	long, _ := run(input, "-", "--never-exercised")
	verbs := regexp.MustCompile(authorizer + ` +gardenlet secrets +(.*)`).FindStringSubmatch(long)
	if code != 0 || strings.Contains(short, "gardenlet") || verbs == nil || !strings.Contains(verbs[1], "patch") ||
		strings.Contains(verbs[1], "get") {
		t.Errorf("exit code %d, %s\n%s", code, short, long)
	}
	var got shadow.Report
	text, _ := run(input, "-", "-o", "json")
	if err := json.Unmarshal([]byte(text), &got); err != nil || got.Verdict != "cannot-tell" || len(got.Processes) != 2 ||
		!slices.ContainsFunc(got.Endpoints, func(e shadow.Endpoint) bool { return e.Results["agreed"] == 3 }) {
		t.Errorf("%v: %s", err, text)
	}
	if output, _ := run(text, "-"); !strings.Contains(output, "not one pod's") {
		t.Errorf("its own output as input: %s", output)
	}
}

func TestFilesAndFolders(t *testing.T) {
	folder, empty := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"a.json": asJSON(pod("a", read, 600)), "b.log": asLog("json", "", pod("b", write, 400)), ".DS_Store": "?",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for want, paths := range map[string][]string{
		"in 1000 compared":    {folder, filepath.Join(folder, "a.json")},
		"the folder is empty": {folder, empty},
		"c.log: no such file": {folder, filepath.Join(folder, "c.log")},
		"name pods' logs":     nil,
	} {
		if output, _ := run("", paths...); !strings.Contains(output, want) {
			t.Errorf("%s: got %s", paths, output)
		}
	}
}
