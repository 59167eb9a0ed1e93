package graph

import (
	"sync"
	"time"
)

// Reach is the answer to whether one vertex reaches another.
type Reach int

const (
	// Unreachable means that there is no path.
	Unreachable Reach = iota
	// Guarded means that every path crosses an edge with a guard.
	Guarded
	// Reachable means that some path crosses none.
	Reachable
)

// Exists reports whether v is an end of some open edge, guarded or not.
func (g *Graph) Exists(v Vertex, now time.Time) bool {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.exists(v, now)
}

func (g *Graph) exists(v Vertex, now time.Time) bool {
	if i, found := g.find(v); found && g.hasOpenEdge(g.vertices.at(i), now) {
		return true
	}
	for range g.ownersOf(v) {
		return true
	}
	return false
}

func (g *Graph) hasOpenEdge(v *vertex, now time.Time) bool {
	if v.plainOut != none || len(g.companionsOf(v)) > 0 {
		return true
	}
	for d, head := range [...]id{outward: v.lateOut, inward: v.in} {
		for i, e := range g.list(head, direction(d)) {
			if g.isOpen(i, e, now) {
				return true
			}
		}
	}
	return false
}

func (g *Graph) isOpen(i id, e *edge, now time.Time) bool {
	return !g.labels[e.label].timed || now.After(g.opens[i])
}

// Reaches tells whether open edges lead from one vertex to the other. A vertex that exists reaches itself.
func (g *Graph) Reaches(from, to Vertex, now time.Time) Reach {
	g.mu.RLock()
	defer g.mu.RUnlock()
	if from == to {
		if g.exists(from, now) {
			return Reachable
		}
		return Unreachable
	}
	target, found := g.find(to)
	if !found {
		return Unreachable
	}
	s := searches.Get().(*search)
	defer s.recycle()
	s.markGoals(g, target)
	if start, found := g.find(from); found {
		s.visited.add(start)
	}
	for owner := range g.ownersOf(from) {
		s.visited.add(owner)
	}
	if s.run(g, target, now, false) {
		return Reachable
	}
	for _, i := range s.behindGuards {
		s.visited.add(i)
	}
	if s.run(g, target, now, true) {
		return Guarded
	}
	return Unreachable
}

type search struct {
	goals, visited idSet
	next           int // visited.members is the queue too
	behindGuards   []id
}

var searches = sync.Pool{New: func() any { return new(search) }}

func (s *search) recycle() {
	s.goals.clear()
	s.visited.clear()
	s.next, s.behindGuards = 0, s.behindGuards[:0]
	searches.Put(s)
}

// markGoals marks the vertices at which a search has succeeded. Counts tell only which anchors a vertex leads to, so
// for any other target it also marks all vertices from which plain edges lead there.
func (s *search) markGoals(g *Graph, target id) {
	s.goals.add(target)
	if g.vertices.at(target).layer == g.lastLayer {
		return
	}
	for n := 0; n < len(s.goals.members); n++ {
		for _, e := range g.list(g.vertices.at(s.goals.members[n]).in, inward) {
			if g.labels[e.label].plain {
				s.goals.add(e.from)
			}
		}
	}
}

func (s *search) run(g *Graph, target id, now time.Time, crossGuards bool) bool {
	for ; s.next < len(s.visited.members); s.next++ {
		current := s.visited.members[s.next]
		v := g.vertices.at(current)
		if _, counted := v.findCount(target); counted || s.goals.has(current) {
			return true
		}
		for _, c := range v.counts {
			s.visited.add(c.anchor)
		}
		for i, e := range g.list(v.lateOut, outward) {
			switch {
			case !g.isOpen(i, e, now):
			case crossGuards || g.labels[e.label].guard == "":
				s.visited.add(e.to)
			default:
				s.behindGuards = append(s.behindGuards, e.to)
			}
		}
	}
	return false
}

// idSet is a bit set that is cleared in time proportional to its members.
type idSet struct {
	bits    []uint64
	members []id
}

func (s *idSet) has(i id) bool {
	return int(i/64) < len(s.bits) && s.bits[i/64]&(1<<(i%64)) != 0
}

func (s *idSet) add(i id) {
	if s.has(i) {
		return
	}
	if missing := int(i/64) + 1 - len(s.bits); missing > 0 {
		s.bits = append(s.bits, make([]uint64, missing)...)
	}
	s.bits[i/64] |= 1 << (i % 64)
	s.members = append(s.members, i)
}

func (s *idSet) clear() {
	for _, i := range s.members {
		s.bits[i/64] = 0
	}
	s.members = s.members[:0]
}
