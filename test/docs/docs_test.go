package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/garden-admission/internal/endpoints"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryEndpointAndReasonIsDocumented(t *testing.T) {
	var wanted []string
	for _, e := range endpoints.Admissions {
		wanted = append(wanted, e.Path)
	}
	for _, e := range endpoints.Authorizations {
		wanted = append(wanted, e.Path)
	}
	for _, file := range []string{"rule/verdicts.go", "authorizer/result.go"} {
		constants := regexp.MustCompile(`(?m)^\t\w+ += "(.+)"$`).FindAllStringSubmatch(
			read(t, "../../internal/endpoints/"+file), -1)
		if len(constants) == 0 {
			t.Errorf("%s has no reason codes", file)
		}
		for _, constant := range constants {
			wanted = append(wanted, constant[1])
		}
	}
	for _, text := range wanted {
		if !strings.Contains(read(t, "../../docs/endpoints.md"), "`"+text+"`") {
			t.Errorf("docs/endpoints.md lacks %s", text)
		}
	}
}

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w\- ]`)
)

func TestEveryLinkLeadsSomewhereAndEveryPageIsListed(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		if !strings.Contains(read(t, "../../README.md"), "(docs/"+filepath.Base(page)+")") {
			t.Errorf("the README does not link %s", page)
		}
	}
	top, _ := filepath.Glob("../../*.md")
	for _, page := range append(pages, top...) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			isAnchor := func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == match[2]
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" &&
				!slices.ContainsFunc(heading.FindAllStringSubmatch(read(t, target), -1), isAnchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
