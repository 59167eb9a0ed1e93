package auditlog

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func line(id, stage, verb, uri, more string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":%q,"stage":%q,"verb":%q,"requestURI":%q,`+
		`"user":{"username":"u","groups":["g"]},"requestReceivedTimestamp":"2026-01-01T00:00:0%s.000000Z",`+
		`"responseStatus":{"code":200},"annotations":{"authorization.k8s.io/decision":"allow"}%s}`+"\n",
		id, stage, verb, uri, id, more)
}

const watchURI = "/apis/core.gardener.cloud/v1beta1/shoots?watch=true&labelSelector=a%3Db"

var (
	get = line("2", "ResponseComplete", "get", "/api/v1/namespaces/n/secrets/s", "")
	log = line("1", "RequestReceived", "watch", watchURI, "") + line("1", "ResponseStarted", "watch", watchURI, "") +
		get + "\n" + line("1", "ResponseComplete", "watch", watchURI, "") +
		line("3", "ResponseComplete", "create", "/api/v1/namespaces/n/secrets", `,"objectRef":{"name":"new"}`) +
		line("4", "ResponseComplete", "get", "/healthz", "") +
		line("5", "ResponseComplete", "watch", "/api/v1/pods?watch=1&fieldSelector=metadata.name%3Dp", "") +
		`{"kind":"EventList","items":[` + strings.TrimSpace(line("6", "ResponseComplete", "patch",
		"/apis/g/v1/seeds/a/status", `,"impersonatedUser":{"username":"other"}`)) + "]}"
)

func describe(source string) (events []string, summary Summary, err error) {
	summary, err = Read(strings.NewReader(source), func(e *Event) error {
		events = append(events, fmt.Sprintf("%d %s: %s [%s]", e.Line, e.User, e.String(), e.ObjectName))
		return nil
	})
	return events, summary, err
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestEachRequestComesOnceAsTheAuthorizersSawIt(t *testing.T) {
	want := []string{
		"2 u: watch shoots.core.gardener.cloud  -l a=b []",
		"3 u: get secrets n/s [s]",
		"6 u: create secrets n/ [new]",
		"8 u: watch pods p --field-selector metadata.name=p [p]",
		"9 other: patch seeds.g/status a [a]",
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	for name, source := range map[string]string{
		"plain": log, "CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "BOM": "\uFEFF" + log, "UTF-16": wide,
		"gzip": zipped(log), "joined gzip": zipped(log[:100]) + zipped(log[100:]),
	} {
		events, summary, err := describe(source)
		if err != nil || !slices.Equal(events, want) || summary.BadLines != 0 || summary.Requests != len(want) ||
			summary.From.Second() != 1 || summary.To.Second() != 6 {
			t.Errorf("%s: got %q, %+v, %v", name, events, summary, err)
		}
	}
}

func TestBadLinesAreCountedAndNamedButNotQuoted(t *testing.T) {
	events, summary, err := describe(`{"stage":"hunter2` + "\n" + `{"data":"hunter2"}` + "\n" +
		strings.Repeat("x", longestLine+1) + "\n" + line("1", "ResponseComplete", "get", "hunter2", "") +
		strings.Repeat("hunter2\n", 20) + get)
	named := fmt.Sprint(summary.FirstBadLines)
	if err != nil || len(events) != 1 || summary.BadLines != 24 || len(summary.FirstBadLines) != mostNamed ||
		strings.Contains(named, "hunter2") || !strings.Contains(named, "line 3: it is longer than 16 MiB") {
		t.Errorf("got %q, %+v, %v", events, summary, err)
	}
}

func TestALogThatCannotBeReadIsAnError(t *testing.T) {
	whole := zipped(log)
	for source, want := range map[string]string{
		"": "it is empty", "2026 AUDIT: id=1\n": "it holds no audit event", whole[:len(whole)-20]: "unexpected EOF",
	} {
		if _, _, err := describe(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	stop := errors.New("stop")
	if _, err := Read(strings.NewReader(log), func(*Event) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(log)
	f.Add(zipped(log))
	f.Fuzz(func(t *testing.T, source string) {
		if events, summary, _ := describe(source); len(events) != summary.Requests || summary.BadLines > summary.Lines {
			t.Errorf("got %d events and %+v", len(events), summary)
		}
	})
}
