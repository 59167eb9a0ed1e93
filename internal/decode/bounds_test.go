package decode

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/fair"
)

func nothing() error { return nil }

func list(item string, count int) string { return "[" + strings.Repeat(item+",", count) + "]\n" }

func TestYAMLThatExpandsIsRefused(t *testing.T) {
	long := "s: &s " + strings.Repeat("x", 4000) + "\n"
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"a few aliases":       {long + "l: " + list("*s", 200), nil},
		"a merge":             {"a: &a {x: 1}\nb: {<<: *a, y: 2}", nil},
		"stars in text":       {"a: b && c * d", nil},
		"JSON, but no YAML":   {`{"a": "\/ &b *b"}`, nil},
		"a syntax error":      {"a: &a [*a", nil},
		"a long scalar":       {long + "l: &l " + list("*s", 20) + "m: " + list("*l", 20), errAliases},
		"many entries":        {"l: &l " + list("~", 400) + "m: " + list("*l", 400), errAliases},
		"aliases as keys":     {long + "m: {" + strings.Repeat("*s : 1,", 300) + "}", errAliases},
		"an anchor set twice": {"r: &s x\n" + long + "l: " + list("*s", 300), errAliases},
		"a cycle":             {"a: &a [*a]", errAliases},
		"a later document":    {"a: 1\n---\n" + long + "l: " + list("*s", 300), errAliases},
		"%TAG in a value":     {"a: echo %TAG b", nil},
		"a rare line break":   {"#\u0085%TAG !e! tag:a\n---\n!e!a b", errTagDirective},
		"a tag directive":     {"%TAG !e! tag:example.org,2000:\n---\n!e!a b", errTagDirective},
	} {
		utf16, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(c.text)
		for _, text := range []string{c.text, strings.ReplaceAll(c.text, "\n", "\r\n"), utf16} {
			if err := CheckYAML([]byte(text)); !errors.Is(err, c.want) {
				t.Errorf("%s in a file: got %v, want %v", name, err, c.want)
			}
			if err := Document(t.Context(), []byte(text), nothing); !errors.Is(err, c.want) {
				t.Errorf("%s from a tenant: got %v, want %v", name, err, c.want)
			}
		}
	}
}

func TestDocumentsAreLimitedInLengthAndEntries(t *testing.T) {
	for text, want := range map[string]error{
		strings.Repeat("x", 1<<20): nil, strings.Repeat("x", 1<<20+1): errTooLarge,
		strings.Repeat("- a-b\n", 50_000): nil, strings.Repeat("-\n", 50_001): errTooComplex,
		strings.Repeat("-\u0085", 50_001): errTooComplex, list("a", 50_000): errTooComplex,
		list("5e-324", 20_000): errTooComplex, list("a5e-324", 20_000): nil,
	} {
		if err := Document(t.Context(), []byte(text), nothing); !errors.Is(err, want) {
			t.Errorf("%.10q, %d bytes: got %v, want %v", text, len(text), err, want)
		}
	}
}

// FuzzExpansion holds the estimates to what the parser then makes of the text.
func FuzzExpansion(f *testing.F) {
	for _, text := range []string{"a: &a [x, {y: z}]\nb: [*a, *a]", "? a\n? b", "[a: b, ? c, {d, e}]", "- - -\n-\n",
		"a: &a {x: 1} # c\nb: {<<: [*a, *a]}", "- &a !!binary eHh4\n- *a", "&a a: &a\n  - b\nc: *a"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var value any
		if CheckYAML(text) != nil || yaml.Unmarshal(text, &value) != nil {
			return
		}
		// Start so near the limit that what the aliases really add would pass it.
		if added := entriesOf(value) - entriesAtMost(asUTF8(text)); added > 0 &&
			checkExpansion(asUTF8(text), extent{entries: mostEntries - added + 1}) == nil {
			t.Errorf("%q has %d entries that were not counted", text, added)
		}
	})
}

func entriesOf(value any) (count int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			count += 1 + entriesOf(member)
		}
	case []any:
		for _, element := range value {
			count += 1 + entriesOf(element)
		}
	}
	return count
}

func TestAHeavyDocumentHoldsUpOnlyItsTenantsHeavyDocuments(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := func(tenant string, size int, work func() error) error {
			ctx, cancel := context.WithTimeout(fair.WithTenant(t.Context(), tenant), time.Second)
			defer cancel()
			return Document(ctx, make([]byte, size), work)
		}
		got := read("a", 1<<20, func() error {
			if err := errors.Join(read("a", 16<<10, nothing), read("b", 1<<20, nothing)); err != nil {
				t.Errorf("a light document, or another tenant's, had to wait: %v", err)
			}
			return read("a", 16<<10+1, nothing)
		})
		if !errors.Is(got, ErrBusy) {
			t.Errorf("the tenant's second heavy document got %v", got)
		}
	})
}

func TestASmallerDocumentGoesAheadOfBusyTenantsLargeOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finish := make(chan struct{})
		defer close(finish)
		for tenant := range 50 {
			ctx := fair.WithTenant(t.Context(), strconv.Itoa(tenant))
			go func() { _ = InSlot(ctx, LargestDocument, func() error { <-finish; return nil }) }()
		}
		synctest.Wait()
		var checked atomic.Bool
		go func() { checked.Store(InSlot(fair.WithTenant(t.Context(), "quiet"), 20<<10, nothing) == nil) }()
		synctest.Wait()
		finish <- struct{}{}
		if synctest.Wait(); !checked.Load() {
			t.Error("the first free slot went to a large document")
		}
	})
}

func TestOnlyQuantitiesAreHeldToTheirLimit(t *testing.T) {
	for value, fits := range map[string]bool{
		`"1Gi"`: true, `5`: true, `"1e-999"`: true, `null`: true, `"1e999999999"`: false, `1E-999999999`: false,
		`" 1e+999999999 "`: false, `"` + strings.Repeat("9", 100) + `"`: false,
	} {
		text := []byte(`{"metadata": {"name": "1e999999999"}, "spec": {"overhead": {"cpu": ` + value + `}}}`)
		var partial struct {
			Spec struct {
				Overhead corev1.ResourceList `json:"overhead"`
			} `json:"spec"`
		}
		if err := Whole(text, &corev1.Pod{}); (err == nil) != fits || !fits && !errors.Is(err, errQuantity) {
			t.Errorf("%s, whole: got %v", value, err)
		}
		if err := Into(text, &partial); (err == nil) != fits {
			t.Errorf("%s, in part: got %v", value, err)
		}
	}
}

func TestWholeReadsAsKubernetesDoes(t *testing.T) {
	var pod corev1.Pod
	text := []byte(`{"kind": "Pod", "Spec": {"nodeName": "wrong case"}, "metadata": {"creationTimestamp": null}}`)
	if err := Whole(text, &pod); err != nil || pod.Kind != "Pod" || pod.Spec.NodeName != "" {
		t.Errorf("got %v, %v", pod, err)
	}
	if Whole([]byte(`{"kind": 1}`), &pod) == nil {
		t.Error("a wrong type went unnoticed")
	}
	crowded := []byte(`{"spec": {"containers": [` + strings.Repeat("{},", 25_000) + `{}]}}`)
	if _, err := Tree(crowded); !errors.Is(err, ErrLimit) || !errors.Is(Whole(crowded, &pod), ErrLimit) {
		t.Error("entries are not limited")
	}
}

func TestMistakesAreWordedInBoundedSpace(t *testing.T) {
	var errs field.ErrorList
	for i := range 1000 {
		if i <= mostMistakes && fmt.Sprint(Mistakes(errs)) != fmt.Sprint(errs.ToAggregate()) {
			t.Errorf("%d mistakes: got %v, want %v", i, Mistakes(errs), errs.ToAggregate())
		}
		errs = append(errs, field.Invalid(field.NewPath("rules").Index(i), "x", "is wrong"))
	}
	errs[0].BadValue = strings.Repeat("x", 1<<20)
	if got := Mistakes(errs).Error(); len(got) > 2000 || !strings.Contains(got, `x…": is wrong`) ||
		!strings.HasSuffix(got, ", and 980 more]") {
		t.Errorf("got %.3000s", got)
	}
}
