package protocol

import (
	"net/http"
	"sync/atomic"
	"time"
)

type formattedDate struct {
	second int64
	header []string
}

var lastDate atomic.Pointer[formattedDate]

// dateHeader formats the time once a second; net/http would for every answer.
func dateHeader(now time.Time) []string {
	date := lastDate.Load()
	if date == nil || date.second != now.Unix() {
		date = &formattedDate{now.Unix(), []string{now.UTC().Format(http.TimeFormat)}}
		lastDate.Store(date)
	}
	return date.header
}
