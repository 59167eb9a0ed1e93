package graph

// id is a place in an arena.
type id uint32

const none id = 0

const blockSize = 512

// arena hands out places by number. It grows by blocks, so growing copies nothing and pointers stay valid.
type arena[T any] struct {
	blocks []*[blockSize]T
	last   id
	free   []id
}

func (a *arena[T]) at(i id) *T {
	return &a.blocks[i/blockSize][i%blockSize]
}

func (a *arena[T]) add(value T) id {
	var i id
	if n := len(a.free); n > 0 {
		i, a.free = a.free[n-1], a.free[:n-1]
	} else {
		a.last++
		i = a.last
		if int(i/blockSize) == len(a.blocks) {
			a.blocks = append(a.blocks, new([blockSize]T))
		}
	}
	*a.at(i) = value
	return i
}

func (a *arena[T]) release(i id) {
	var zero T
	*a.at(i) = zero
	a.free = append(a.free, i)
}
