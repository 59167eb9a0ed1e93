package explorer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"example.com/garden-admission/pkg/graph"
)

const (
	// largestFan is how many objects of one kind a column shows one by one.
	largestFan = 6
	// tallestColumn is how many boxes a column may have before smaller fans are folded too.
	tallestColumn = 11
)

// neighbourhood holds what lies around one vertex. The centre is in column 0, and what leads to it further left.
type neighbourhood struct {
	columns map[int][]*box
	boxOf   map[graph.Vertex]*box
	arrows  []*arrow
	between map[[2]*box]*arrow
}

// box is one vertex, or a fold: those of one kind at one distance.
type box struct {
	members []graph.Vertex
	column  int
	// key names a fold in a URL, by distance and kind.
	key              string
	isCentre, onPath bool
	// cutOff holds the sides on which edges lead to vertices that are not drawn.
	cutOff []side
}

func (b *box) folded() bool { return len(b.members) > 1 }

// arrow stands for all edges from one box to another.
type arrow struct {
	from, to *box
	fields   []string
	// trusted says that at least one of the edges has no guard.
	trusted bool
	onPath  bool
}

// surround gathers what lies within so many hops on the given sides. A path from the centre is never folded.
func (r *reading) surround(centre graph.Vertex, path []graph.Hop, hops int, sides ...side) *neighbourhood {
	n := &neighbourhood{columns: map[int][]*box{}, boxOf: map[graph.Vertex]*box{}, between: map[[2]*box]*arrow{}}
	n.add(&box{members: []graph.Vertex{centre}, isCentre: true, onPath: len(path) > 0})
	for i, h := range path {
		n.add(&box{members: []graph.Vertex{h.To}, column: i + 1, onPath: true})
		n.connect(h).onPath = true
	}
	fronts := make([]*front, len(sides))
	for i, s := range sides {
		fronts[i] = &front{side: s, vertices: []graph.Vertex{centre}, reached: map[graph.Vertex]bool{centre: true}}
	}
	// The sides grow in step, so that a vertex on a cycle stands on the nearer one.
	for range hops {
		for _, f := range fronts {
			n.grow(r, f)
		}
	}
	for _, f := range fronts {
		for _, v := range f.vertices {
			isOutside := func(h graph.Hop) bool { return !f.reached[f.side.farEnd(h)] }
			if b := n.boxOf[v]; !slices.Contains(b.cutOff, f.side) && slices.ContainsFunc(r.hops(v, f.side), isOutside) {
				b.cutOff = append(b.cutOff, f.side)
			}
		}
	}
	return n
}

// front is how far a breadth-first search has come on one side.
type front struct {
	side     side
	distance int // negative on the incoming side
	vertices []graph.Vertex
	reached  map[graph.Vertex]bool
}

func (n *neighbourhood) grow(r *reading, f *front) {
	var hops []graph.Hop
	var next []graph.Vertex
	fans := map[string]*box{}
	f.distance += int(f.side)
	for _, near := range f.vertices {
		found := r.hops(near, f.side)
		hops = append(hops, found...)
		for _, h := range found {
			far := f.side.farEnd(h)
			if f.reached[far] {
				continue
			}
			f.reached[far], next = true, append(next, far)
			if n.boxOf[far] != nil {
				continue
			}
			if fans[far.Kind] == nil {
				fans[far.Kind] = &box{column: n.boxOf[near].column + int(f.side), key: strconv.Itoa(f.distance) + "." + far.Kind}
			}
			fans[far.Kind].members = append(fans[far.Kind].members, far)
		}
	}
	f.vertices = next
	n.addFans(slices.Collect(maps.Values(fans)))
	for _, h := range hops {
		n.connect(h)
	}
}

// addFans folds the largest first, until the rest fits.
func (n *neighbourhood) addFans(fans []*box) {
	slices.SortFunc(fans, func(a, b *box) int { return cmp.Or(len(b.members)-len(a.members), cmp.Compare(a.key, b.key)) })
	boxes := 0
	for _, fan := range fans {
		boxes += len(fan.members)
	}
	for _, fan := range fans {
		if len(fan.members) > largestFan || boxes > tallestColumn {
			n.add(fan)
			boxes -= len(fan.members) - 1
			continue
		}
		for _, v := range fan.members {
			n.add(&box{members: []graph.Vertex{v}, column: fan.column, key: fan.key})
		}
	}
}

func (n *neighbourhood) add(b *box) {
	n.columns[b.column] = append(n.columns[b.column], b)
	for _, v := range b.members {
		n.boxOf[v] = b
	}
}

func (n *neighbourhood) connect(h graph.Hop) *arrow {
	ends := [2]*box{n.boxOf[h.From], n.boxOf[h.To]}
	a := n.between[ends]
	if a == nil {
		a = &arrow{from: ends[0], to: ends[1]}
		n.between[ends] = a
		n.arrows = append(n.arrows, a)
	}
	if field := h.Owner.Kind + " " + h.Field; !slices.Contains(a.fields, field) {
		a.fields = append(a.fields, field)
	}
	a.trusted = a.trusted || h.Guard == ""
	return a
}

// unfold lists the members of the fold with that key, in order.
func (n *neighbourhood) unfold(key string) []graph.Vertex {
	var members []graph.Vertex
	for _, column := range n.columns {
		for _, b := range column {
			if b.key == key {
				members = append(members, b.members...)
			}
		}
	}
	slices.SortFunc(members, graph.Compare)
	return members
}
