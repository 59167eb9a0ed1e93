package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	seedYAML  = "apiVersion: core.gardener.cloud/v1beta1\nkind: Seed\nmetadata:\n  name: a\n"
	otherYAML = "apiVersion: core.gardener.cloud/v1beta1\nkind: Seed\nmetadata:\n  name: b\n"
	seedJSON  = `{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Seed","metadata":{"name":"a"}}`
	otherJSON = `{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Seed","metadata":{"name":"b"}}`
)

func text(content string) Source { return Paths([]string{"-"}, strings.NewReader(content), nil) }

// objectsOf gives the documents that have a type, decoded.
func objectsOf(t *testing.T, source Source) (objects []any, err error) {
	err = source(func(d Document) error {
		var object map[string]any
		if d.Type.Kind != "" {
			if err := json.Unmarshal(d.JSON, &object); err != nil || object["kind"] != d.Type.Kind {
				t.Errorf("%s is no %s: %v", d.JSON, d.Type.Kind, err)
			}
			objects = append(objects, object)
		}
		return nil
	})
	return objects, err
}

func entry(document, indent string) string {
	return indent + "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n"+indent+"  ") + "\n"
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	clean := seedYAML + "---\n" + otherYAML
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	padding := strings.Repeat(" ", 70_000)
	var want []any
	if err := json.Unmarshal([]byte("["+seedJSON+","+otherJSON+"]"), &want); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"clean":            clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll("# title\n"+clean, "\n", "\r"),
		"byte order marks": "\uFEFF" + seedYAML + "---\n\uFEFF" + otherYAML,
		"appended file":    seedYAML + "\uFEFF---\n" + otherYAML,
		"UTF-16":           utf16,
		"empty documents": "# title\n---\n---\n" + seedYAML + "--- # next\n# nothing\n---\nnull\n---\n" + otherYAML +
			"---",
		"directives": "%YAML 1.1\n---\n" + seedYAML + "...\n%YAML 1.2\n---\n" + otherYAML + "...\n",
		"flow style": "{apiVersion: core.gardener.cloud/v1beta1, kind: Seed, metadata: {name: a}}\n--- " +
			otherJSON,
		"JSON documents": seedJSON + "\n---\n" + otherJSON,
		"JSON lines":     "\uFEFF" + seedJSON + "\r\n" + otherJSON,
		"JSON array":     "[" + seedJSON + ",\n" + otherJSON + "]\n",
		"JSON List":      `{"apiVersion":"v1","items":[` + seedJSON + "," + otherJSON + `],"kind":"List"}`,
		"List in a List": `{"kind":"List","items":[` + seedJSON + `,{"kind":"List","items":[` + otherJSON + `]}]}`,
		"typed JSON list": `{"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"} }],"kind":"SeedList",` +
			`"apiVersion":"core.gardener.cloud/v1beta1"}`,
		"long JSON, then YAML":  "{" + padding + seedJSON[1:] + " # a\n---\n" + otherYAML,
		"JSON lines after YAML": "# title\n---\n" + seedJSON + "\n" + otherJSON + "\n---\n# end",
		"appended directive":    seedYAML + "%YAML 1.1\n---\n" + otherYAML,
		"%TAG in a value":       "a: echo %TAG b\n---\n" + clean,
		"long comment":          "#" + padding + "--- x\n" + clean,
		"nested arrays":         "[[" + seedJSON + "], null, " + otherJSON + "]",
		"repeated keys":         seedYAML + "  name: x\n  name: a\nkind: Seed\n---\nmetadata: {}\n" + otherYAML,
		"typed YAML list": "apiVersion: core.gardener.cloud/v1beta1\nitems:\n- metadata: {name: a}\n- metadata: " +
			"{name: b}\nkind: SeedList\n",
		"YAML List":          "apiVersion: v1\nitems:\n" + entry(seedYAML, "") + entry(otherYAML, "") + "kind: List\n",
		"YAML sequence":      entry(seedYAML, "") + entry(otherYAML, ""),
		"empty Lists":        "kind: List\nitems: []\n---\nkind: List\nitems:\n---\n" + clean,
		"anchors and merges": "kind: List\nitems:\n- &a " + seedJSON + "\n- <<: *a\n  metadata: {name: b}\n",
		"other programs' files": "on: push\n1: .inf\nx: !Ref y\nx: z\nitems: [1, {a: b}]\n---\njust text\n---\n- " +
			"a\n---\nkind: [1]\n---\n" + clean,
	} {
		if got, err := objectsOf(t, text(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

// largeList is cut into several batches. Its items hold text that looks like the List's own.
func largeList(indent string, items int) string {
	var list strings.Builder
	list.WriteString("apiVersion: v1\nitems: # all\n")
	for i := range items {
		list.WriteString(
			entry(
				fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d}\ndata:\n  a: |\n    ---\n    items:\n    - "+
					"x\n\n    # y\n  b: %s",
					i, strings.Repeat("z", 30_000)), indent) + "# between\n")
	}
	return list.String() + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func TestALargeListIsReadAsAWholeOneWouldBe(t *testing.T) {
	for _, indent := range []string{"", "  "} {
		content := largeList(indent, 100)
		var want struct{ Items []any }
		if err := yaml.Unmarshal([]byte(content), &want); err != nil {
			t.Fatal(err)
		}
		if got, err := objectsOf(t, text(content)); err != nil || len(got) != 100 || !reflect.DeepEqual(got, want.Items) {
			t.Errorf("indented by %q: got %d objects that differ, %v", indent, len(got), err)
		}
	}
}

func TestErrorsNameThePlaceAndQuoteNothing(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: n1}\n"
	large := largeList("", 100)
	lineOf := func(content, marker string) int {
		before, _, _ := strings.Cut(content, marker)
		return 1 + strings.Count(before, "\n")
	}
	brokenAt := func(marker string) [2]string {
		return [2]string{strings.Replace(large, marker, "hunter2: a: b", 1),
			fmt.Sprintf(":%d: neither", lineOf(large, marker))}
	}
	longJSON := `{"kind":"List","items":[` + strings.Repeat(seedJSON+",\n", 5000)
	for name, c := range map[string][2]string{
		"indentation": {seedYAML + "---\n" + secret + "data: hunter2: x\n",
			":9: neither YAML nor JSON: mapping values are not allowed"},
		"tab":   {secret + "data:\n\ta: hunter2\n", ":5: neither YAML nor JSON: found character that cannot start"},
		"alias": {secret + "data: {a: *hunter2}\n", ":1: neither YAML nor JSON: an alias"},
		"key":   {secret + "data: {[hunter2]: a}\n", ":1: neither"},
		"tag":   {secret + "data: {a: !!int hunter2}\n", ":1: neither"},
		"alias bomb": {secret + "a: &a " + strings.Repeat("hunter2", 1000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]",
			":1: with its aliases expanded"},
		"many small bombs": {strings.Repeat("---\n[&a "+strings.Repeat("hunter2", 300)+strings.Repeat(",*a", 400)+"]\n", 99),
			"aliases add more than 16 MiB"},
		"no separator":              {seedYAML + otherYAML, ":6: a key is repeated"},
		"no separator, and a merge": {seedYAML + "spec: {<<: {a: b}}\n" + otherYAML, ":7: a key is repeated"},
		"no dash":                   {"kind: List\nitems:\n" + entry(seedYAML+otherYAML, ""), ":8: a key is repeated"},
		"two Lists":                 {large + "items: []\n", "a key is repeated"},
		"two objects in JSON":       {seedJSON[:len(seedJSON)-1] + "," + otherJSON[1:], "is it two objects?"},
		"odd line break":            {seedYAML + "\u2028---\u2028" + otherYAML, "a second document"},
		"text after":                {"  a: b\n" + secret, "expected <document start>"},
		"template":                  {secret + "data:\n{{ toYaml .hunter2 }}\n", "render it first"},
		"first batch":               brokenAt("metadata: {name: c3}"),
		"later batch":               brokenAt("metadata: {name: c60}"),
		"last batch":                brokenAt("metadata: {name: c99}"),
		"after the items":           brokenAt("kind: List"),
		"cut JSON":                  {longJSON + `{"data":"hunter2`, ": the JSON ends too early"},
		"JSON cut cleanly":          {`{"items":[` + seedJSON + `]`, ": the JSON ends too early"},
		"invalid JSON":              {strings.Repeat(seedJSON+"\n", 5000) + "hunter2\n", ":5001: invalid JSON"},
		"invalid huge JSON":         {"[" + strings.Repeat(" ", largestYAML) + "hunter2]", "invalid JSON near byte"},
		"wrong type":                {secret + "data: {a: [hunter2]}\n", ":1: data.a: must be text"},
		"no name": {"kind: List\nitems:\n" + entry(seedYAML, "") + "- {apiVersion: v1, kind: Secret}\n",
			":1, item 2: the Secret has no metadata.name"},
		"no apiVersion":  {"kind: Shoot\nmetadata: {name: s}\n", "the Shoot has no apiVersion"},
		"too large":      {"a: " + strings.Repeat("x", largestYAML), ":1: the YAML document is larger than 16 MiB"},
		"no-break space": {"a:\u00a0hunter2\n" + secret, ":2: neither"},
		"pasted":         {"```yaml\n" + secret + "```\n", ":1: neither"},
		"compressed":     {"\x1f\x8b\x08\x00hunter2", "control characters"},
	} {
		_, err := load(text(c[0]))
		if err == nil || !strings.HasPrefix(err.Error(), "standard input") || !strings.Contains(err.Error(), c[1]) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, c[1])
		}
	}
}

func TestAFolderGivesItsManifestsOnly(t *testing.T) {
	var positions []string
	err := FS(fstest.MapFS{
		"a/seeds.YML": {Data: []byte("# two\n" + seedYAML + "---\n\n" + otherYAML)},
		"b.json":      {Data: []byte("[" + seedJSON + "]")},
		"README.md":   {Data: []byte("a: b: c")}, ".github/ci.yaml": {Data: []byte("a: b: c")}, "empty.yaml": {},
	})(func(d Document) error {
		positions = append(positions, d.Position())
		return nil
	})
	if want := []string{"a/seeds.YML:2", "a/seeds.YML:8", "b.json, item 1"}; err != nil || !slices.Equal(positions, want) {
		t.Errorf("got %q, %v; want %q", positions, err, want)
	}
}

func TestWhatOnlyResemblesAListIsADocument(t *testing.T) {
	for content, want := range map[string][]string{
		"{apiVersion: a/v1, kind: AllowList, metadata: {name: x}}":                  {"AllowList"},
		"{apiVersion: a/v1, kind: AllowList, metadata: {name: x}, items: [{a: b}]}": {"AllowList"},
		"{apiVersion: a/v1, kind: Bundle, items: [" + seedJSON + "]}":               {"Seed", "Bundle"},
		"{apiVersion: v1, kind: List, Items: [" + seedJSON + "]}":                   {"List"},
		"{apiVersion: v1, kind: List, items: " + seedJSON + "}":                     {"List"},
		"[{apiVersion: v1, kind: List, items: " + seedJSON + "}]":                   {"List"},
		"{apiVersion: v1, kind: List, metadata: {name: x}, items: []}":              nil,
	} {
		var kinds []string
		err := text(content)(func(d Document) error {
			kinds = append(kinds, d.Type.Kind)
			return nil
		})
		if err != nil || !slices.Equal(kinds, want) {
			t.Errorf("%s: got %q, %v", content, kinds, err)
		}
	}
}

func TestAFileThatCannotBeReadToItsEndFails(t *testing.T) {
	broken := errors.New("broken disk")
	for _, start := range []string{"", seedYAML, seedYAML + "---\n", seedJSON, "# a\n"} {
		file := io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken))
		if _, err := objectsOf(t, Paths([]string{"-"}, file, nil)); !errors.Is(err, broken) {
			t.Errorf("after %q: got %v", start, err)
		}
	}
}
