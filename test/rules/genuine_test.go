package rules_test

import (
	"strings"
	"testing"
	"testing/synctest"
)

// genuineRows is the number of sorts of write that testdata/promise/genuine.yaml tells apart.
const genuineRows = 43

// genuineStep is a gardenlet's write. Without a row it is somebody else's, and is stored unjudged.
type genuineStep struct {
	write
	Row int
}

func TestNoGenuineWriteIsRefusedOrReported(t *testing.T) {
	var file struct {
		Parts   map[string]any
		Stories map[string][]genuineStep
	}
	readPromiseData("genuine.yaml", &file)
	seen := map[int]bool{}
	for name, story := range file.Stories {
		for _, step := range story {
			seen[step.Row] = true
		}
		for _, s := range isolatingSetUps {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { tell(t, s.open(t), story) })
			})
		}
	}
	for row := 1; row <= genuineRows; row++ {
		if !seen[row] {
			t.Errorf("no story has a write of row %d", row)
		}
	}
}

// tell stores even a refused write, so that one fault gives one failure.
func tell(t *testing.T, g *gate, story []genuineStep) {
	for _, step := range story {
		exists := g.objects[step.target()] != nil
		if step.verb() == "UPDATE" && !exists {
			t.Fatalf("the story updates what does not exist: %v", step.write)
		}
		if step.Row != 0 {
			if _, refusal, warnings := g.decide(step.write); refusal != "" || len(warnings) > 0 {
				t.Errorf("row %d, %s: %s\n%s", step.Row, step.As, step.Do, refusal+strings.Join(warnings, "\n"))
			}
		}
		if step.verb() != "CREATE" || !exists && step.subresource() == "" {
			g.put(step.target(), step.outcome(g.world))
		}
	}
}
