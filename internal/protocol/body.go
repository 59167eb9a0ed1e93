// Package protocol is what both webhook protocols share: bounded bodies, the caller's deadline and panic recovery.
package protocol

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.com/garden-admission/internal/fair"
)

// freeBytes of a body are read without asking for room: the connection itself costs as much.
// So small requests never queue, and a caller that sends nothing holds no room.
const freeBytes = 64 << 10

// headBytes of a review hold what an API server puts before the objects: the uid, the namespace and the user.
const headBytes = 8 << 10

// mostDiscarded bounds how much of a refused body is read and dropped. A caller whose connection is closed while it
// still sends may never get to read the refusal.
const mostDiscarded = 16 << 20

// Fault is why a body was not read.
type Fault struct {
	Code    int32
	Reason  string
	Message string
}

// Room is a memory budget for the bodies in flight, up to a size.
type Room struct {
	LargestBody int64
	Bytes       *fair.Pool
}

// Rooms are ordered by their largest body, so that medium bodies do not queue behind huge ones.
type Rooms []Room

// Body is a request's body. Data is valid until Release.
type Body struct {
	Data        []byte
	pooled      *[freeBytes]byte
	releaseRoom func()
}

var buffers = sync.Pool{New: func() any { return new([freeBytes]byte) }}

// Release gives the body's memory back.
func (b *Body) Release() {
	if b.pooled != nil {
		buffers.Put(b.pooled)
	}
	if b.releaseRoom != nil {
		b.releaseRoom()
	}
	*b = Body{}
}

// Read reads a JSON request's body. A large one waits for room until the context ends, and is charged to the tenant
// that its head names. After a fault, Data is only the head. The caller releases the body in either case.
func (rooms Rooms) Read(ctx context.Context, w http.ResponseWriter, r *http.Request, body *Body,
	tenantOf func(head []byte) string) *Fault {
	if r.Body == nil {
		return nil
	}
	if r.ContentLength > mostDiscarded { // it is refused whatever comes, so its head is not worth a long wait
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
	}
	fault := rooms.read(ctx, r, body, tenantOf)
	if fault != nil {
		head := bytes.Clone(body.head())
		body.Release()
		body.Data = head
		if r.ContentLength <= mostDiscarded {
			_, _ = io.CopyN(io.Discard, r.Body, mostDiscarded) // the fault stands, however the body ends
		}
	}
	return fault
}

func (b *Body) head() []byte { return b.Data[:min(len(b.Data), headBytes)] }

func (rooms Rooms) read(ctx context.Context, r *http.Request, body *Body, tenantOf func([]byte) string) *Fault {
	body.pooled = buffers.Get().(*[freeBytes]byte)
	ended, fault := body.fill(r.Body, body.pooled[:])
	limit := rooms[len(rooms)-1].LargestBody
	switch mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); {
	case r.ContentLength > limit:
		return tooLarge(limit)
	case !strings.EqualFold(strings.TrimSpace(mediaType), "application/json"):
		return &Fault{http.StatusBadRequest, "wrong-content-type", "the Content-Type must be application/json"}
	case ended || fault != nil:
		return fault
	}
	size := limit
	if r.ContentLength >= freeBytes {
		size = r.ContentLength
	}
	for size > rooms[0].LargestBody {
		rooms = rooms[1:]
	}
	var err error
	if body.releaseRoom, err = rooms[0].Bytes.Acquire(fair.WithTenant(ctx, tenantOf(body.head())), size); err != nil {
		return &Fault{http.StatusTooManyRequests, "overloaded", "too many large requests are in flight; try again"}
	}
	if ended, fault = body.fill(r.Body, make([]byte, size+1)); fault == nil && !ended {
		return tooLarge(limit)
	}
	return fault
}

// fill moves Data into buffer and reads on until the body ends or the buffer is full.
func (b *Body) fill(source io.Reader, buffer []byte) (ended bool, fault *Fault) {
	length := copy(buffer, b.Data)
	for length < len(buffer) && !ended {
		n, err := source.Read(buffer[length:])
		length += n
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			fault = &Fault{http.StatusBadRequest, "unreadable-body", "reading the body: " + err.Error()}
			break
		}
	}
	b.Data = buffer[:length]
	return ended && length < len(buffer), fault
}

func tooLarge(limit int64) *Fault {
	return &Fault{http.StatusRequestEntityTooLarge, "body-too-large", fmt.Sprintf("the body is larger than %d bytes",
		limit)}
}
