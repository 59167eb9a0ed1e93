package bench_test

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The table's columns.
const (
	ours  = "Ours"
	peer  = "Peer"
	floor = "Floor"
)

// table holds every reading of each figure, and shows their medians.
type table struct {
	figures  []string
	readings map[[2]string][]float64
}

func (t *table) note(figure, column string, reading float64) {
	if !slices.Contains(t.figures, figure) {
		t.figures = append(t.figures, figure)
	}
	t.readings[[2]string{figure, column}] = append(t.readings[[2]string{figure, column}], reading)
}

func percentile(readings []float64, percent int) float64 {
	return slices.Sorted(slices.Values(readings))[len(readings)*percent/100]
}

func (t *table) markdown(title string) string {
	text := fmt.Sprintf("| %s | %s | %s | %s | %[2]s ÷ peer | %[2]s ÷ floor |\n|---|--:|--:|--:|--:|--:|\n",
		title, ours, peer, floor)
	// Figures that agree up to their colon stay together.
	group := func(figure string) string { before, _, _ := strings.Cut(figure, ":"); return before }
	place := func(figure string) int {
		return slices.IndexFunc(t.figures, func(other string) bool { return group(other) == group(figure) })
	}
	together := slices.SortedStableFunc(slices.Values(t.figures), func(a, b string) int { return place(a) - place(b) })
	for _, figure := range together {
		cells, medians := []string{figure}, map[string]float64{}
		for _, column := range []string{ours, peer, floor} {
			if readings := t.readings[[2]string{figure, column}]; readings == nil {
				cells = append(cells, "")
			} else {
				medians[column] = percentile(readings, 50)
				cells = append(cells, number(medians[column]))
			}
		}
		for _, column := range []string{peer, floor} {
			if _, measured := medians[ours]; measured && medians[column] > 0 {
				cells = append(cells, number(medians[ours]/medians[column]))
			} else {
				cells = append(cells, "")
			}
		}
		text += "| " + strings.Join(cells, " | ") + " |\n"
	}
	return text
}

func number(value float64) string {
	switch {
	case value < 0.005:
		return "< 0.01"
	case value < 10:
		return fmt.Sprintf("%.2f", value)
	}
	return message.NewPrinter(language.English).Sprintf("%.0f", value)
}
