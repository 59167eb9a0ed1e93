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

// neighbourhood holds what lies around one vertex. A box's column is its distance: negative for what leads to the centre.
type neighbourhood struct {
	columns map[int][]*box
	boxOf   map[graph.Vertex]*box
	arrows  []*arrow
	between map[[2]*box]*arrow
}

// box is one vertex, or a fold: those of one kind in one column.
type box struct {
	members []graph.Vertex
	column  int
	onPath  bool
}

func (b *box) folded() bool { return len(b.members) > 1 }

// key names a fold in a URL.
func (b *box) key() string { return strconv.Itoa(b.column) + "." + b.members[0].Kind }

// arrow stands for every statement of an edge from one box to another.
type arrow struct {
	from, to *box
	fields   []string
	// trusted says that no hardening rule guards at least one of the statements.
	trusted bool
	onPath  bool
}

// surround gathers what lies within so many hops on the given sides. A path from the centre is never folded.
func (r *reading) surround(centre graph.Vertex, path []graph.Hop, hops int, sides ...side) *neighbourhood {
	n := &neighbourhood{columns: map[int][]*box{}, boxOf: map[graph.Vertex]*box{}, between: map[[2]*box]*arrow{}}
	n.add(&box{members: []graph.Vertex{centre}, onPath: len(path) > 0})
	for i, h := range path {
		n.add(&box{members: []graph.Vertex{h.To}, column: i + 1, onPath: true})
		n.connect(h).onPath = true
	}
	// Both sides grow in step, so that a vertex on a cycle stands on the nearer one.
	for distance := range hops {
		for _, s := range sides {
			n.grow(r, distance*int(s), s)
		}
	}
	return n
}

func (n *neighbourhood) grow(r *reading, column int, s side) {
	var hops []graph.Hop
	fresh := map[graph.Vertex]bool{}
	for _, b := range n.columns[column] {
		for _, v := range b.members {
			hops = append(hops, r.hops(v, s)...)
		}
	}
	byKind := map[string][]graph.Vertex{}
	for _, h := range hops {
		if v := s.farEnd(h); n.boxOf[v] == nil && !fresh[v] {
			fresh[v] = true
			byKind[v.Kind] = append(byKind[v.Kind], v)
		}
	}
	n.fill(column+int(s), slices.Collect(maps.Values(byKind)), len(fresh))
	for _, h := range hops {
		n.connect(h)
	}
}

// fill folds the largest fans first, until the rest fits.
func (n *neighbourhood) fill(column int, fans [][]graph.Vertex, boxes int) {
	slices.SortFunc(fans, func(a, b []graph.Vertex) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0].Kind, b[0].Kind)) })
	for _, fan := range fans {
		if len(fan) > largestFan || boxes > tallestColumn {
			n.add(&box{members: fan, column: column})
			boxes -= len(fan) - 1
			continue
		}
		for _, v := range fan {
			n.add(&box{members: []graph.Vertex{v}, column: column})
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
			if b.key() == key {
				members = append(members, b.members...)
			}
		}
	}
	slices.SortFunc(members, graph.Compare)
	return members
}
