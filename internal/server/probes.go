package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type check struct {
	name string
	run  func() error
}

func pass() error { return nil }

// handleProbe answers in the format of controller-runtime's healthz package. Unlike that, it gives a failure's cause,
// and does not log each failed probe.
func handleProbe(mux *http.ServeMux, path string, checks ...check) {
	all := func(w http.ResponseWriter, r *http.Request) {
		var lines strings.Builder
		status, summary := http.StatusOK, "passed"
		for _, c := range checks {
			if slices.Contains(r.URL.Query()["exclude"], c.name) {
				fmt.Fprintf(&lines, "[+]%s excluded: ok\n", c.name)
			} else if err := c.run(); err != nil {
				fmt.Fprintf(&lines, "[-]%s failed: %s\n", c.name, strings.ReplaceAll(err.Error(), "\n", "; "))
				status, summary = http.StatusInternalServerError, "failed"
			} else {
				fmt.Fprintf(&lines, "[+]%s ok\n", c.name)
			}
		}
		if status == http.StatusOK && !r.URL.Query().Has("verbose") {
			writeText(w, status, "ok")
		} else {
			writeText(w, status, lines.String()+"healthz check "+summary+"\n")
		}
	}
	mux.HandleFunc(path, all)
	mux.HandleFunc(path+"/{$}", all)
	for _, c := range checks {
		mux.HandleFunc(path+"/"+c.name, func(w http.ResponseWriter, _ *http.Request) {
			if err := c.run(); err != nil {
				writeText(w, http.StatusInternalServerError, "internal server error: "+err.Error()+"\n")
			} else {
				writeText(w, http.StatusOK, "ok")
			}
		})
	}
}

func writeText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	fmt.Fprint(w, text)
}
