package commands_test

import (
	"regexp"
	"strings"
	"testing"
)

var block = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// followRecipes runs each block of the page, and wants the output that the page shows, but for lines with one of the
// words.
func followRecipes(t *testing.T, garden string, except ...string) {
	term := newTerminal(t)
	blocks := block.FindAllStringSubmatch(page(t, "recipes.md"), -1)
	if len(blocks) < 6 {
		t.Fatalf("the page has only %d blocks", len(blocks))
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
