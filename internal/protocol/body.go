// Package protocol is what both webhook protocols share: bounded bodies, the caller's deadline and panic recovery.
package protocol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

// freeBytes of a body are read without asking for room: the connection itself costs as much.
// So small requests never queue, and a caller that sends nothing holds no room.
const freeBytes = 64 << 10

// mostDiscarded bounds how much of a refused body is read and dropped. A caller whose connection is closed while it
// still sends may never get to read the refusal.
const mostDiscarded = 16 << 20

// Fault is why a body was not read.
type Fault struct {
	Code    int32
	Reason  string
	Message string
}

// Room bounds the memory that large bodies in flight hold.
type Room struct {
	largestBody int64
	bytes       *semaphore.Weighted
}

// NewRoom makes room for total bytes, in bodies of at most largestBody bytes.
func NewRoom(largestBody, total int64) Room {
	return Room{largestBody, semaphore.NewWeighted(total)}
}

// Rooms are ordered by their largest body, so that medium bodies do not queue behind huge ones.
type Rooms []Room

// Body is a request's body. Data is valid until Release.
type Body struct {
	Data     []byte
	pooled   *[freeBytes]byte
	room     *semaphore.Weighted
	reserved int64
}

var buffers = sync.Pool{New: func() any { return new([freeBytes]byte) }}

// Release gives the body's memory back.
func (b *Body) Release() {
	if b.pooled != nil {
		buffers.Put(b.pooled)
	}
	if b.room != nil {
		b.room.Release(b.reserved)
	}
	*b = Body{}
}

// Read reads a JSON request's body, waiting for room if it is large. The caller releases it, after a fault too.
func (rooms Rooms) Read(r *http.Request, body *Body) *Fault {
	fault := rooms.read(r, body)
	if fault != nil && r.Body != nil && r.ContentLength <= mostDiscarded {
		body.Release()
		_, _ = io.CopyN(io.Discard, r.Body, mostDiscarded) // the fault stands, however the body ends
	}
	return fault
}

func (rooms Rooms) read(r *http.Request, body *Body) *Fault {
	limit := rooms[len(rooms)-1].largestBody
	if r.ContentLength > limit {
		return tooLarge(limit)
	}
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if !strings.EqualFold(strings.TrimSpace(mediaType), "application/json") {
		return &Fault{http.StatusBadRequest, "wrong-content-type", "the Content-Type must be application/json"}
	}
	if r.Body == nil {
		return nil
	}
	body.pooled = buffers.Get().(*[freeBytes]byte)
	ended, fault := body.fill(r.Body, body.pooled[:])
	if ended || fault != nil {
		return fault
	}
	size := limit
	if r.ContentLength >= freeBytes {
		size = r.ContentLength
	}
	if fault := body.reserve(r, rooms, size); fault != nil {
		return fault
	}
	if ended, fault = body.fill(r.Body, make([]byte, size+1)); fault == nil && !ended {
		return tooLarge(limit)
	}
	return fault
}

func (b *Body) reserve(r *http.Request, rooms Rooms, size int64) *Fault {
	for size > rooms[0].largestBody {
		rooms = rooms[1:]
	}
	ctx, cancel := context.WithTimeout(r.Context(), callerTimeout(r, BodyTimeout))
	defer cancel()
	if rooms[0].bytes.Acquire(ctx, size) != nil {
		return &Fault{http.StatusTooManyRequests, "overloaded", "too many large requests are in flight; try again"}
	}
	b.room, b.reserved = rooms[0].bytes, size
	return nil
}

// fill moves Data into buffer and reads on until the body ends or the buffer is full.
func (b *Body) fill(source io.Reader, buffer []byte) (ended bool, fault *Fault) {
	length := copy(buffer, b.Data)
	for length < len(buffer) && !ended {
		n, err := source.Read(buffer[length:])
		length += n
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return false, &Fault{http.StatusBadRequest, "unreadable-body", "reading the body: " + err.Error()}
		}
	}
	b.Data = buffer[:length]
	return ended && length < len(buffer), nil
}

func tooLarge(limit int64) *Fault {
	return &Fault{http.StatusRequestEntityTooLarge, "body-too-large", fmt.Sprintf("the body is larger than %d bytes",
		limit)}
}
