package server

import "net/http"

// withGrownStack grows the goroutine's stack once, while it is shallow and cheap to copy.
// Over HTTP/2 each request has a new goroutine, whose stack would else be copied twice from deep in the decoder.
func withGrownStack(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		useStack(0)
		next.ServeHTTP(w, r)
	})
}

//go:noinline
func useStack(i int) byte {
	var frame [4 << 10]byte
	return frame[i]
}
