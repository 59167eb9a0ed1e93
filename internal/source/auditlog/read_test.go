package auditlog

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/garden-admission/internal/hardening"
)

// line is an event whose ID is also its second.
func line(id, stage, verb, uri, more string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":%q,"stage":%q,"verb":%q,"requestURI":%q,`+
		`"user":{"username":"u","groups":["g"]},"requestReceivedTimestamp":"2026-01-01T00:00:0%s.000000Z",`+
		`"responseStatus":{"code":200},"annotations":{"authorization.k8s.io/decision":"allow"}%s}`+"\n",
		id, stage, verb, uri, id, more)
}

const (
	complete = "ResponseComplete"
	watchURI = "/apis/core.gardener.cloud/v1beta1/shoots?watch=true&labelSelector=a%3Db"
	secrets  = "/api/v1/namespaces/n/secrets"
)

var (
	get = line("2", complete, "get", secrets+"/s", "")
	log = line("1", "RequestReceived", "watch", watchURI, "") + line("1", "ResponseStarted", "watch", watchURI, "") +
		get + "\n" + line("1", complete, "watch", watchURI, "") +
		line("3", complete, "create", secrets, `,"objectRef":{"name":"new"}`) +
		line("4", complete, "get", "/healthz", "") +
		line("5", complete, "watch", "/api/v1/pods?watch=1&fieldSelector=metadata.name%3Dp", "") +
		`{"kind":"EventList","items":[` + strings.TrimSpace(line("6", complete, "patch", "/apis/g/v1/seeds/a/status",
		`,"impersonatedUser":{"username":"other"},"requestObject":[{"op":"remove"}]`)) + "]}"
	wantRequests = []string{
		"u: watch shoots.core.gardener.cloud  -l a=b []",
		"u: get secrets n/s [s]",
		"u: create secrets n/ [new]",
		"u: watch pods p --field-selector metadata.name=p [p]",
		"other: patch seeds.g/status a [a]",
	}
)

type result struct {
	*Summary
	err error
	// events are the first of each request, and requests describes them.
	events   []*Event
	requests []string
	lines    []int
}

func readFrom(stdin io.Reader, paths ...string) (got result) {
	reader := Reader{Stdin: stdin, Whose: "them", Wanted: func(user string, _ []string) bool { return user != "unwanted" },
		Each: func(e *Event) error {
			if !e.Repeat {
				got.events, got.lines = append(got.events, e), append(got.lines, e.Line)
				got.requests = append(got.requests, fmt.Sprintf("%s: %s [%s]", e.User, e.String(), e.ObjectName))
			}
			return nil
		}}
	got.Summary, got.err = reader.Read(paths)
	return got
}

func read(source string) result { return readFrom(strings.NewReader(source), "-") }

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func asArray(lines string) string {
	return "[" + strings.Join(strings.Fields(lines), ",") + "]"
}

func indented(text string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(text), "", "  ")
	return out.String()
}

func TestEachRequestComesOnceInEveryForm(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	inLines := []int{2, 3, 6, 8, 9}
	for name, c := range map[string]struct {
		source string
		lines  []int
	}{
		"plain": {log, inLines}, "CRLF": {strings.ReplaceAll(log, "\n", "\r\n"), inLines},
		"BOM": {"\uFEFF" + log, inLines}, "UTF-16": {wide, inLines}, "gzip": {zipped(log), inLines},
		"joined gzip":  {zipped(log[:100]) + zipped(log[100:]), inLines},
		"twice":        {log + log, inLines},
		"concatenated": {strings.ReplaceAll(log, "\n", ""), []int{1, 1, 1, 1, 1}},
		"array":        {asArray(log), []int{1, 1, 1, 1, 1}},
		"indented":     {indented(asArray(log)) + "[]", []int{22, 42, 82, 125, 145}},
		"list":         {"\n" + indented(`{"items":`+asArray(log)+"}") + `{"items":[]}`, []int{2, 2, 2, 2, 2}},
	} {
		got := read(c.source)
		if got.err != nil || !slices.Equal(got.requests, wantRequests) || !slices.Equal(got.lines, c.lines) ||
			len(got.Caveats) > 0 || got.Requests != len(wantRequests) || got.From.Second() != 1 || got.To.Second() != 6 {
			t.Errorf("%s: got %q on %v, %+v, %v", name, got.requests, got.lines, got.Summary, got.err)
		}
	}
}

func TestAFolderOfOverlappingFilesIsOneLog(t *testing.T) {
	before, after, _ := strings.Cut(log, get)
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	err := errors.Join(os.Mkdir(folder+"/old", 0o700), os.Mkdir(folder+"/.git", 0o700), os.Symlink(folder, link))
	for name, content := range map[string]string{
		"a.log": before + get, "old/b.gz": zipped(get + after),
		"empty": "", ".hidden": "x", ".git/config": "x",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	got := readFrom(nil, link)
	if err != nil || got.err != nil || !slices.Equal(got.requests, wantRequests) ||
		!slices.Equal(got.Caveats, []string{link + "/empty is empty."}) {
		t.Errorf("got %q, %+v, %v, %v", got.requests, got.Summary, got.err, err)
	}
	if got := readFrom(nil, t.TempDir()); got.err == nil || !strings.Contains(got.err.Error(), "folder is empty") {
		t.Errorf("got %v", got.err)
	}
}

func TestOnlyTheSameRequestCountsAsARepeat(t *testing.T) {
	for _, c := range []struct {
		old, with string
		want      int
	}{
		{"2026-01-01T00:00:02", "2025-12-31T23:59:59", 1}, // the other API server's clock
		{`/s"`, `/s?timeout=1s"`, 1},
		{"T00", "T01", 2}, {`/s"`, `/t"`, 2}, {`"get"`, `"delete"`, 2}, {`"u"`, `"v"`, 2}, {"allow", "forbid", 2},
		{`"2"`, `"3"`, 2},
	} {
		other := strings.Replace(get, c.old, c.with, 1)
		if got := read(get + other + get + other); got.err != nil || got.Requests != c.want {
			t.Errorf("with %s: got %q, %v", c.with, got.requests, got.err)
		}
	}
}

func TestReadingGoesOnAfterBadLinesWhichAreNamedButNotQuoted(t *testing.T) {
	got := read(`{"stage":"hunter2` + "\n" + `{"data":"hunter2"}` + "\n" + `{"stage":` + "\n" + get +
		line("1", complete, "get", "hunter2", "") + strings.Repeat("2026 hunter2\n", 20) +
		line("3", complete, "get", secrets+"/t", "") + get[:50])
	if got.err != nil {
		t.Fatal(got.err)
	}
	file := got.Files[0]
	named := fmt.Sprint(file.FirstBadLines, got.Caveats)
	if !slices.Equal(got.lines, []int{4, 26}) || file.BadLines != 25 || len(file.FirstBadLines) != mostNamed ||
		strings.Contains(named, "hunter2") || !strings.Contains(named, "{6 it is not JSON") {
		t.Errorf("got %v, %+v", got.lines, file)
	}
}

func TestAStrayCommaCostsNoEvent(t *testing.T) {
	if got := read(strings.ReplaceAll(log, "}\n", "},\n")); !slices.Equal(got.requests, wantRequests) {
		t.Errorf("got %q", got.requests)
	}
}

func TestALogThatBreaksOffIsReadUpToThere(t *testing.T) {
	whole, array := zipped(log), asArray(log)
	for name, c := range map[string]struct {
		source io.Reader
		want   string
	}{
		"lines":        {strings.NewReader(log[:len(log)-20]), "Line 9: it breaks off"},
		"gzip":         {strings.NewReader(whole[:len(whole)-20]), "the rest cannot be read: unexpected EOF"},
		"array":        {strings.NewReader(array[:len(array)-20]), "it breaks off"},
		"no bracket":   {strings.NewReader(array[:len(array)-1]), "it breaks off"},
		"a huge value": {strings.NewReader(log + `"` + strings.Repeat("x", largestValue+2*chunk)), "larger than 64 MiB"},
	} {
		got := readFrom(c.source, "-")
		if got.err != nil || len(got.requests) < 2 || !got.HasBadLines() || !strings.Contains(got.Caveats[0], c.want) {
			t.Errorf("%s: got %q, %+v, %v", name, got.requests, got.Summary, got.err)
		}
	}
}

func TestALogWithoutEventsIsAnErrorThatNamesTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"": "standard input is empty", "2026 stdout " + get: trimCommand, `{"line":` + get + "}": unwrapCommand,
		gzipSignature: "unexpected EOF",
		strings.Replace(get, `"user"`, `"user_"`, 1):     "user.username or user.groups is missing",
		strings.Replace(get, `"groups"`, `"other"`, 1):   "user.username or user.groups is missing",
		strings.Replace(get, `"verb"`, `"action"`, 1):    "verb is missing",
		strings.Replace(get, "200", `"200"`, 1):          "responseStatus.code: must be a whole number",
		strings.Replace(get, "2026-01-01T", "Jan 1 ", 1): "requestReceivedTimestamp is missing or altered",
	} {
		if err := read(source).err; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	stop := errors.New("stop")
	reader := Reader{Stdin: strings.NewReader(log), Wanted: func(string, []string) bool { return true },
		Each: func(*Event) error { return stop }}
	if _, err := reader.Read([]string{"-"}); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func TestOtherUsersAndProbesDoNotFillAPartialLog(t *testing.T) {
	got := read(line("1", complete, "patch", "/apis/core.gardener.cloud/v1beta1/seeds/a", "") +
		strings.Replace(get, `"u"`, `"unwanted"`, 1) + line("3", complete, "list", secrets,
		`,"impersonatedUser":{"username":"u","extra":{"garden-admission/hypothetical":["true"]}}`))
	if got.err != nil || got.Requests != 1 || !slices.Equal(got.NotLogged, []string{SecretReads, "list or watch"}) ||
		!strings.Contains(got.Caveats[0], "audit policy") {
		t.Errorf("got %+v, %v", got.Summary, got.err)
	}
}

func TestWhatCountsAsADryRun(t *testing.T) {
	for _, c := range []struct {
		verb, uri, more   string
		dryRun, maybeReal bool
	}{
		{"patch", "/s?dryRun=All", `,"requestObject":{"dryRun":[]}`, true, false},
		{"patch", "/s", `,"requestObject":{"dryRun":["All"]}`, false, false},
		{"create", "?dryRun=All", "", true, false},
		{"create", "/s/token?dryRun=All", "", false, false},
		{"get", "/s?dryRun=All", "", false, false},
		{"delete", "/s?dryRun=All", "", true, true},
		{"delete", "/s?dryRun=All", `,"requestObject":{}`, false, false},
		{"delete", "/s", `,"requestObject":{"dryRun":["All"]}`, true, false},
	} {
		if e := read(line("1", complete, c.verb, secrets+c.uri, c.more)).events[0]; e.DryRun != c.dryRun ||
			e.MaybeReal != c.maybeReal {
			t.Errorf("%+v: got %+v", c, e)
		}
	}
}

func TestAFindingCountsOnceForEachRequest(t *testing.T) {
	write := line("1", complete, "delete", secrets+"/s", "")
	annotated := strings.Replace(write, `"allow"`, `"allow","a.gardener.cloud/related-deletes":"x",`+
		`"b.gardener.cloud/related-deletes":"x","a.gardener.cloud/no-rule":"x","other/own-objects":"x"`, 1)
	got := read(write + annotated + annotated).Findings
	if !maps.Equal(got, map[hardening.Rule]int{hardening.RelatedDeletes: 1}) {
		t.Errorf("got %v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{log, zipped(log), indented(asArray(log)), get + "[,]}\n,\n" + get} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got := read(source); got.err == nil &&
			(len(got.requests) != got.Requests || got.Files[0].BadLines > got.Files[0].Lines+1) {
			t.Errorf("got %d requests and %+v", len(got.requests), got.Files[0])
		}
	})
}
