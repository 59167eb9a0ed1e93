package explorer

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

func TestNamesStayText(t *testing.T) {
	for name, shown := range map[string]string{
		`"'><blink onclick=x>`:    `"'><blink onclick=x>`,
		`</title></svg><blink>`:   `</title></svg><blink>`,
		`a&kind=b #c%41+&lt;%s\d`: `a&kind=b #c%41+&lt;%s\d`,
		"a\u202eb\x1b\nc":         `a\u202eb\x1b\nc`,
	} {
		quoted, err := json.Marshal(name)
		must(t, err)
		s := siteWith(t, fmt.Sprintf(`{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Shoot",
			"metadata":{"namespace":%s,"name":%[1]s},"spec":{"seedName":%[1]s}}`, quoted))
		link := s.get(t, "kind=Shoot").all("#vertices h3 a")[2].attribute("href")
		same(t, "the link's target", s.get(t, link).listed(), "Shoot:"+shown+"/"+shown)
		same(t, "the drawing", s.get(t, link).boxes(".centre"), "Shoot "+shown+"/"+shown)

		const question = "verb=get&resource=shoots&namespace=@&name=@"
		same(t, "the answer", s.get(t, strings.ReplaceAll(question+"&seed=@", "@", url.QueryEscape(name))).texts("#reason"),
			"path-found")
		for _, query := range []string{
			"", "q=@", "q=shoot", "kind=@&namespace=@&name=@", "kind=Seed&name=@&hops=@", "kind=Seed&name=@&hops=2&fold=@&@=@",
			"page=@", "reach=@", "reach=x@&kind=@", "kind=Seed&name=@&may=@", question + "x&seed=@",
			question + "x&seed=other@&exact=@",
			question + "&seed=@", question + "&seed=other@", question + "&as=@",
			"seed=@&verb=@&resource=@.@&subresource=@&selector=@&field-selector=@",
		} {
			body := s.call(strings.ReplaceAll(query, "@", url.QueryEscape(name))).Body.String()
			if strings.Contains(body, "<blink") || strings.Contains(body, `"'>`) || strings.Contains(body, "&lt;%s") {
				t.Errorf("%q passes through %s", name, query)
			}
		}
	}
}

func TestPagesLoadNothingAndRunNothing(t *testing.T) {
	s := sampleSite(t)
	for _, query := range []string{"", "q=aws", "kind=Seed&name=aws-eu", "seed=aws-eu&verb=get&resource=seeds&name=gcp-us",
		"verb="} {
		response := s.call(query)
		if got := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none';") ||
			strings.Contains(got, "unsafe") {
			t.Errorf("%s: the policy is %q", query, got)
		}
		for _, foreign := range []string{"<script", " src=", " style=", "//", "@import"} {
			if strings.Contains(response.Body.String(), foreign) {
				t.Errorf("%s: the page holds %q", query, foreign)
			}
		}
	}
}

func TestAGardenThatIsLoadingSaysSo(t *testing.T) {
	s := sampleSite(t)
	same(t, "once loaded", s.get(t, "").texts(".notice"))
	s.set.Garden = state.NewGarden(logr.Discard())
	s.pages = Pages(s.set, "")
	same(t, "the list", s.get(t, "").texts(".notice"), "The garden is still being loaded, so objects may be missing.")
	same(t, "a verdict", s.expect(t, "seed=a&verb=get&resource=seeds&name=a", http.StatusServiceUnavailable).
		texts("#answer"))
}

func TestPagesDuringChurn(t *testing.T) {
	s := siteWith(t, generated(40)...)
	ctx, stop := context.WithCancel(t.Context())
	var writer, readers sync.WaitGroup
	writer.Go(func() {
		shoots := state.KindOf(gardener.Shoots)
		for i := 0; ctx.Err() == nil; i++ {
			s.set.Garden.Apply(shoots,
				shoots.Trim([]byte(shoot("churn", strconv.Itoa(i%9), fmt.Sprint("seed", i%4), `,"cloudProfileName":"aws"`))))
			s.set.Garden.Delete(shoots, gardener.Key{Namespace: "churn", Name: strconv.Itoa(i % 7)})
		}
	})
	for _, query := range []string{
		"namespace=churn", "q=churn", "kind=Seed&name=seed1&hops=6&fold=-2.Secret",
		"kind=Shoot&namespace=churn&name=3&hops=3",
		"seed=seed1&verb=get&resource=namespaces&name=churn", shootPath + "?kind=CloudProfile&name=aws&hops=2",
	} {
		readers.Go(func() {
			for range 30 {
				if response := s.call(query); response.Code != http.StatusOK ||
					!strings.HasSuffix(response.Body.String(), "</html>\n") {
					t.Errorf("%s: status %d, or the page is cut short", query, response.Code)
				}
			}
		})
	}
	readers.Wait()
	stop()
	writer.Wait()
}

func TestOnLoopbackAForeignHostIsRefused(t *testing.T) {
	set := siteWith(t).set
	for bound, guarded := range map[string]bool{"127.0.0.1": true, "::1": true, "localhost": true, "": false,
		"0.0.0.0": false, "192.0.2.1": false} {
		for host, foreign := range map[string]bool{
			"localhost": false, "LOCALHOST:8080": false, "127.0.0.1:1": false, "[::1]:1": false,
			"example.org": true, "localhost.example.org:1": true, "127.0.0.1.example.org": true, "192.0.2.1": true, "": true,
		} {
			for path, page := range Pages(set, bound) {
				request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
				request.Host = host
				page.ServeHTTP(response, request)
				if want := map[bool]int{true: http.StatusForbidden, false: http.StatusOK}[guarded &&
					foreign]; response.Code != want {
					t.Errorf("bound to %q, host %q: status %d, want %d", bound, host, response.Code, want)
				}
			}
		}
	}
}

func TestServe(t *testing.T) {
	set := sampleSite(t).set
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		ended <- Serve(ctx, set, "127.0.0.1:0", out)
		out.Close()
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	must(t, err)
	printed.Close()
	page, err := url.Parse(strings.TrimSpace(strings.TrimPrefix(line, "Serving on ")))
	must(t, err)

	for _, c := range []struct{ path, host, want string }{
		{page.Path, page.Host, "200 " + seedPath}, {"/", page.Host, "200 " + seedPath},
		{shootPath, page.Host, "200 " + shootPath},
		{"/webhooks/auth/seed", page.Host, "404 /webhooks/auth/seed"}, {"/", "example.org", "403 /"},
		{seedPath, "example.org", "403 " + seedPath},
	} {
		request, err := http.NewRequest(http.MethodGet, "http://"+page.Host+c.path, nil)
		must(t, err)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		response.Body.Close()
		same(t, c.host+c.path, []string{fmt.Sprint(response.StatusCode, " ", response.Request.URL.Path)}, c.want)
	}
	if err := Serve(ctx, set, page.Host, io.Discard); err == nil || !strings.Contains(err.Error(), page.Host) {
		t.Errorf("on a port in use: %v", err)
	}
	stop()
	must(t, <-ended)
}
