package explorer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// Sizes in pixels. The style sheet sets a monospaced font of 12 px, so that widths follow from lengths.
const (
	letterWidth  = 7.3
	longestLabel = 26
	lineHeight   = 15
	boxHeight    = 56
	boxPadding   = 10
	rowGap       = 10
	columnGap    = 44
	gapPerBox    = 8
	margin       = 40
	missingGap   = 140
	// widestFitted is the width up to which a drawing stays legible when it shrinks to the window.
	widestFitted = 1600
)

// drawing is a neighbourhood laid out in columns, with the edges pointing right.
type drawing struct {
	Width, Height   int
	Shapes          []*shape
	Guarded, CutOff bool
	// Missing is set where no path leads to the client.
	Missing *missingLink

	detours int
}

// Fits says that the drawing should shrink rather than scroll.
func (d *drawing) Fits() bool { return d.Width <= widestFitted }

type shape struct {
	X, Y, Width, Height int
	Class, Title, URL   string
	Lines               []line
	// Curves are the arrows that leave it.
	Curves []curve
	// Stubs mark the sides on which the graph goes on, and the drawing does not.
	Stubs []line
}

type line struct {
	X, Y        int
	Class, Text string
}

type curve struct{ Data, Class, Title string }

// missingLink leads from an outline around all that the object reaches to the client, which is not in it.
type missingLink struct {
	Outline        shape
	Data           string
	CrossX, CrossY int
}

func (s *shape) middle() int { return s.Y + s.Height/2 }
func (s *shape) right() int  { return s.X + s.Width }

// draw links its boxes to the page of r's graph.
func (v *view) draw(n *neighbourhood, r *reading) *drawing {
	d, shapes := &drawing{}, map[*box]*shape{}
	n.order()
	for _, boxes := range n.columns {
		d.Height = max(d.Height, stackHeight(len(boxes))+2*margin)
	}
	x := margin
	for _, column := range slices.Sorted(maps.Keys(n.columns)) {
		boxes, width := n.columns[column], 0
		for _, b := range boxes {
			shapes[b] = v.shapeOf(b, r)
			width = max(width, shapes[b].Width)
		}
		top := (d.Height - stackHeight(len(boxes))) / 2
		for row, b := range boxes {
			shapes[b].Width = width
			d.place(shapes[b], x, top+row*(boxHeight+rowGap))
			d.markCutOff(shapes[b], b.cutOff)
		}
		d.Width = x + width + margin
		// Arrows that climb far need room to be told apart.
		x += width + columnGap + gapPerBox*max(len(boxes), len(n.columns[column+1]))
	}
	for _, a := range n.arrows {
		d.addCurve(a, shapes[a.from], shapes[a.to])
	}
	return d
}

func (d *drawing) markCutOff(s *shape, sides []side) {
	const gap, above = 16, 16
	for _, side := range sides {
		x := s.right() + gap
		if side == incoming {
			x = s.X - gap
		}
		s.Stubs, d.CutOff = append(s.Stubs, line{X: x, Y: s.middle() - above}), true
	}
}

func stackHeight(boxes int) int { return boxes*(boxHeight+rowGap) - rowGap }

// order sorts each column, from the centre outwards, by where its boxes' neighbours stand, so that few arrows cross.
func (n *neighbourhood) order() {
	rows := map[*box]float64{}
	for _, column := range slices.SortedFunc(maps.Keys(n.columns), func(a, b int) int { return cmp.Or(a*a-b*b, a-b) }) {
		sums, counts := map[*box]float64{}, map[*box]float64{}
		for _, a := range n.arrows {
			for _, ends := range [][2]*box{{a.from, a.to}, {a.to, a.from}} {
				if row, placed := rows[ends[1]]; placed && ends[0].column == column {
					sums[ends[0]] += row
					counts[ends[0]]++
				}
			}
		}
		boxes := n.columns[column]
		slices.SortFunc(boxes, func(a, b *box) int {
			return cmp.Or(cmp.Compare(sums[a]/max(1, counts[a]), sums[b]/max(1, counts[b])),
				graph.Compare(a.members[0], b.members[0]))
		})
		for row, b := range boxes {
			rows[b] = float64(row) - float64(len(boxes))/2
		}
	}
}

func (v *view) shapeOf(b *box, r *reading) *shape {
	first := b.members[0]
	if b.folded() {
		label := words.Counted(len(b.members), first.Kind)
		s := newShape(line{Class: "name", Text: label}, line{Class: "aside", Text: "list them"})
		s.Class, s.Title, s.URL = "fold", label+", folded", v.with("fold", b.key, "page", "")+foundAnchor
		if b.key == v.Query.Get("fold") {
			s.Class += " centre"
		}
		return s
	}
	s := vertexShape(first, r.ObjectURL(first, v.Hops))
	switch {
	case b.onPath:
		s.Class = "path"
	case b.isCentre:
		s.Class = "centre"
	}
	return s
}

func vertexShape(v graph.Vertex, url string) *shape {
	lines := []line{{Class: "kind", Text: v.Kind}, {Class: "name", Text: shortened(words.Printable(v.Name))}}
	if v.Namespace != "" {
		lines = append(lines, line{Class: "aside", Text: shortened(words.Printable(v.Namespace))})
	}
	s := newShape(lines...)
	s.Title, s.URL = v.Kind+" "+keyOf(v), url
	return s
}

func newShape(lines ...line) *shape {
	longest := 0
	for _, l := range lines {
		longest = max(longest, utf8.RuneCountInString(l.Text))
	}
	return &shape{Width: int(float64(longest)*letterWidth) + 2*boxPadding, Height: boxHeight, Lines: lines}
}

// shortened cuts the middle out of a long name, since names differ at either end.
func shortened(name string) string {
	letters := []rune(name)
	if len(letters) <= longestLabel {
		return name
	}
	return string(letters[:longestLabel/2-1]) + "…" + string(letters[len(letters)-longestLabel/2:])
}

func (d *drawing) place(s *shape, x, y int) {
	s.X, s.Y = x, y
	for i := range s.Lines {
		s.Lines[i].X, s.Lines[i].Y = x+boxPadding, s.middle()+(2*i+1-len(s.Lines))*lineHeight/2
	}
	d.Shapes = append(d.Shapes, s)
}

func (d *drawing) addCurve(a *arrow, from, to *shape) {
	const bulge, apart = 24, 14
	c := curve{Title: strings.Join(a.fields, ", ")}
	step := a.to.column - a.from.column
	switch {
	case step == 1:
		pull := (to.X - from.right()) / 2
		c.Data = bend(from.right(), from.middle(), to.X, to.middle(), pull, -pull)
	case step == -1:
		pull := (from.X - to.right()) / 2
		c.Data = bend(from.X, from.middle()+apart, to.right(), to.middle()+apart, -pull, pull)
	case step != 0:
		c.Data = d.detour(from, to)
	case a.from.column < 0:
		c.Data = bend(from.X, from.middle()+apart, to.X, to.middle()-apart, -bulge, -bulge)
	default:
		c.Data = bend(from.right(), from.middle()+apart, to.right(), to.middle()-apart, bulge, bulge)
	}
	if a.onPath {
		c.Class = "path"
	} else if step != 1 {
		c.Class = "minor"
	}
	if !a.trusted {
		c.Class, d.Guarded = c.Class+" guarded", true
	}
	from.Curves = append(from.Curves, c)
}

// detour leads below the columns that lie between two boxes. Detours alternate between three lanes.
func (d *drawing) detour(from, to *shape) string {
	const below, clearance = 20, 11
	offset := clearance + 4*(d.detours%3)
	d.detours++
	return fmt.Sprintf("M%d %dh%dV%dH%dV%dH%d", from.right(), from.middle()+below, offset, d.Height-margin+offset,
		to.X-offset-4, to.middle()+below, to.X)
}

// bend is a curve that leaves and arrives level, pulled sideways at each end.
func bend(x1, y1, x2, y2, pull1, pull2 int) string {
	return fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1+pull1, y1, x2+pull2, y2, x2, y2)
}

func (d *drawing) addMissingLink(client graph.Vertex, url string) {
	const inset = 4
	outline := shape{X: inset, Y: inset, Width: d.Width - 2*inset, Height: d.Height - 2*inset}
	s := vertexShape(client, url)
	s.Class = "unreached"
	d.place(s, outline.right()+missingGap, (d.Height-boxHeight)/2)
	d.Missing = &missingLink{outline, bend(outline.right(), s.middle(), s.X, s.middle(), 0, -1),
		outline.right() + missingGap/2, s.middle()}
	d.Width = s.right() + margin
}
