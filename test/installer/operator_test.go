package installer_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/install/cli"
)

// operator runs the installer through a proxy per cluster, which records writes, plays the missing controllers and
// injects failures.
type operator struct {
	t      *testing.T
	folder string
	flags  []string
	// transcript is all output so far.
	transcript strings.Builder

	mu sync.Mutex
	// frozen stops Deployments from rolling out and namespaces from disappearing.
	frozen bool
	// intercept may answer a request in the cluster's place.
	intercept func(http.ResponseWriter, *http.Request) bool
	// killAfter ends the run's access once a write has reached the cluster, before its answer.
	killAfter func(write string, body []byte) bool
	killed    bool
	// writes are those of the last run, as "METHOD path".
	writes []string
}

var deploymentPath = regexp.MustCompile(`^/apis/apps/v1/namespaces/([^/]+)/deployments/([^/]+)$`)

func newOperator(t *testing.T, clusters map[string]cluster) *operator {
	o := &operator{t: t, folder: t.TempDir()}
	for flag, c := range clusters {
		server := httptest.NewServer(o.proxy(c))
		t.Cleanup(server.Close)
		kubeconfig := fmt.Sprintf(
			"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}",
			server.URL)
		o.flags = append(o.flags, "--"+flag+"="+o.write(flag, kubeconfig))
	}
	return o
}

func (o *operator) proxy(c cluster) http.HandlerFunc {
	target, err := url.Parse(c.config.Host)
	must(o.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(c.config)
	must(o.t, err)
	return func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.killed {
			http.Error(w, "killed", http.StatusInternalServerError)
			return
		}
		if o.intercept != nil && o.intercept(w, r) {
			return
		}
		if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
			o.playControllers(c, r.URL.Path)
			forward.ServeHTTP(w, r)
			return
		}
		write := r.Method + " " + r.URL.Path
		o.writes = append(o.writes, write)
		if r.Method == http.MethodPatch && !strings.Contains(write, "gardener.cloud/v1") &&
			r.URL.Query().Get("fieldValidation") != "Strict" {
			o.t.Errorf("%s does not ask for strict field validation", write)
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if o.killed = o.killAfter != nil && o.killAfter(write, body); o.killed {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "killed", http.StatusInternalServerError)
			return
		}
		forward.ServeHTTP(w, r)
	}
}

// playControllers acts just before the installer looks, so that no test depends on timing.
func (o *operator) playControllers(c cluster, path string) {
	var err error
	switch match := deploymentPath.FindStringSubmatch(path); {
	case o.frozen:
	case match != nil:
		err = c.rollOut("Deployment " + match[1] + "/" + match[2])
	case filepath.Dir(path) == "/api/v1/namespaces":
		err = c.finalize("Namespace " + filepath.Base(path))
	}
	if err != nil {
		o.t.Error(err)
	}
}

func (o *operator) write(name, content string) string {
	path := filepath.Join(o.folder, name)
	must(o.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// set changes how the proxies behave.
func (o *operator) set(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

func (o *operator) freeze(frozen bool) { o.set(func() { o.frozen = frozen }) }

// refuse answers the matching requests with a status code and no Status object. An empty pattern ends that.
func (o *operator) refuse(pattern string, code int, message string) {
	matches := regexp.MustCompile(pattern).MatchString
	o.set(func() {
		o.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if pattern == "" || !matches(r.Method+" "+r.URL.Path) {
				return false
			}
			http.Error(w, message, code)
			return true
		}
	})
}

// before acts once, just before the next write that matches.
func (o *operator) before(write string, act func()) {
	matches := regexp.MustCompile(write).MatchString
	o.set(func() {
		o.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if matches(r.Method+" "+r.URL.Path) && !r.URL.Query().Has("dryRun") {
				o.intercept = nil
				act()
			}
			return false
		}
	})
}

func (o *operator) try(file, answer string, args ...string) (code int, output string) {
	return o.execute(file, strings.NewReader(answer), args...)
}

func (o *operator) execute(file string, in io.Reader, args ...string) (code int, output string) {
	o.set(func() { o.writes, o.killed = nil, false })
	var out bytes.Buffer
	code = cli.Run(background, slices.Concat(args, []string{"-f", o.write("input.yaml", file)}, o.flags), in, &out, &out)
	o.transcript.Write(out.Bytes())
	return code, out.String()
}

// run expects an exit code and returns both output streams.
func (o *operator) run(want int, file string, args ...string) string {
	o.t.Helper()
	code, output := o.try(file, "", args...)
	if code != want {
		o.t.Fatalf("%v: exit code %d, want %d:\n%s", args, code, want, output)
	}
	return output
}

// written returns the last run's writes that match.
func (o *operator) written(pattern string) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	matches := regexp.MustCompile(pattern).MatchString
	var found []string
	for _, write := range o.writes {
		if matches(write) {
			found = append(found, write)
		}
	}
	return found
}

func (o *operator) wroteNothing() {
	o.t.Helper()
	equal(o.t, "writes", o.written(""), []string(nil))
}

// wroteInOrder checks the first write that matches each pattern.
func (o *operator) wroteInOrder(patterns ...string) {
	o.t.Helper()
	writes, previous := o.written(""), -1
	for _, pattern := range patterns {
		i := slices.IndexFunc(writes, regexp.MustCompile(pattern).MatchString)
		if i <= previous {
			o.t.Fatalf("%s is missing or too early in:\n%s", pattern, strings.Join(writes, "\n"))
		}
		previous = i
	}
}

// killRepeatedly repeats a command until it succeeds, and kills it after every nth write that no earlier run has made.
// It calls check after each kill, and returns their number.
func (o *operator) killRepeatedly(nth int, check func(), file string, args ...string) (kills int) {
	o.t.Helper()
	seen, previous := map[string]bool{}, ""
	o.set(func() {
		o.killAfter = func(write string, body []byte) bool {
			// Every run lists another certificate until one has been stored.
			content := write + string(body)
			if seen[content] || write == previous {
				return false
			}
			seen[content], previous = true, write
			return len(seen)%nth == 0
		}
	})
	defer o.set(func() { o.killAfter = nil })
	for ; kills < 100; kills++ {
		code, output := o.try(file, "", args...)
		if code == 0 {
			return kills
		}
		if !strings.Contains(output, "killed") {
			o.t.Fatalf("run %d failed by itself:\n%s", kills+1, output)
		}
		check()
	}
	o.t.Fatal("the runs make no progress")
	return kills
}
