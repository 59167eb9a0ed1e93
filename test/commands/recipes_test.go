package commands_test

import (
	"regexp"
	"strings"
	"testing"
)

var block = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// followRecipes runs each block of the task pages, and wants the output that they show, but for parts with one of the
// words.
func followRecipes(t *testing.T, garden string, except ...string) {
	term := newTerminal(t)
	term.write("audit.log", auditLine("aws-eu", "get", "/api/v1/namespaces/garden-research/secrets/gcp-credentials", 200))
	blocks := block.FindAllStringSubmatch(page(t, "recipes.md")+page(t, "refused.md")+page(t, "compromised-seed.md"), -1)
	if len(blocks) < 7 {
		t.Fatalf("the pages have only %d blocks", len(blocks))
	}
	for _, b := range blocks {
		code, texts := 0, []string{"!Warning", "!Error"}
		if strings.Contains(strings.ToLower(b[2]), "refused") {
			code = 1
		}
	shown:
		for text := range strings.SplitSeq(b[2], "...") {
			for _, word := range except {
				if strings.Contains(text, word) {
					continue shown
				}
			}
			texts = append(texts, text)
		}
		term.expect("garden="+garden+"\n"+b[1], code, texts...)
	}
}

func TestRecipesOnTheSample(t *testing.T) { followRecipes(t, "--sample") }

func TestTheREADMEsExample(t *testing.T) {
	example := regexp.MustCompile("(?s)\\$ (?:bin/)?(gardener-admission-controller explain .*?)\n(.*?)```").
		FindStringSubmatch(page(t, "../README.md"))
	if example == nil {
		t.Fatal("the README has no example of explain")
	}
	newTerminal(t).expect(example[1], 0, strings.Split(example[2], "...")...)
}
