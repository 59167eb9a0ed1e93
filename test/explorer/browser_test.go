//go:build tools

// Package explorer uses the graph pages in headless Chromium, which it finds in $CHROMIUM or on PATH.
package explorer

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/chromedp"
	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/explorer"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

// patience only ends a test that would otherwise hang.
const patience = 3 * time.Minute

const markup = `"><img src=x onerror=alert(1)><b>bold</b>`

// serve gives the URL of an explorer on the sample garden and a Shoot whose ExposureClass has markup for a name.
func serve(t *testing.T) string {
	marked := fmt.Sprintf(
		`{"apiVersion":"core.gardener.cloud/v1beta1","kind":"Shoot","metadata":{"namespace":"garden-odd","name":"marked"},
		"spec":{"seedName":"gcp-us","exposureClassName":%q}}`, markup)
	snapshot, err := manifest.Load(func(visit func(manifest.Document) error) error {
		return cmp.Or(sample.Garden()(visit),
			manifest.Paths([]string{"-"}, strings.NewReader(marked), nil)(visit))
	}, logr.Discard())
	rig.Must(t, err)
	cfg, _, err := config.Load("", config.Overrides{})
	rig.Must(t, err)
	printed, out := io.Pipe()
	defer printed.Close()
	go func() {
		out.CloseWithError(explorer.Serve(t.Context(), endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard()),
			"127.0.0.1:0", out))
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	rig.Must(t, err)
	return strings.TrimSpace(strings.TrimPrefix(line, "Serving on "))
}

func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("install Chromium, or set CHROMIUM to its path: %v", err)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(),
		slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
			chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
			chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1360, 1400), chromedp.WSURLReadTimeout(patience),
			// Or a page that has loaded, but is not yet painted, drops clicks and keys.
			chromedp.Flag("allow-pre-commit-input", true),
		})...)
	t.Cleanup(stop)
	// A newer browser sends events that the library does not know, and would report.
	browser, stop := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	t.Cleanup(stop)
	rig.Must(t, chromedp.Run(browser))
	return browser
}

type tab struct {
	*testing.T
	ctx context.Context
}

// openTab fails the test if the browser complains, as it does of a blocked style or a failed request.
func openTab(t *testing.T, browser context.Context, url string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, patience)
	var complaints sync.Map
	chromedp.ListenTarget(ctx, func(event any) {
		if e, ok := event.(*log.EventEntryAdded); ok && e.Entry.Level == log.LevelError {
			complaints.Store(e.Entry.Text, nil)
		}
	})
	t.Cleanup(func() {
		closeTab()
		cancel()
		for complaint := range complaints.Range {
			t.Errorf("the browser says: %s", complaint)
		}
	})
	b := tab{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(actions ...chromedp.Action) {
	b.Helper()
	rig.Must(b, chromedp.Run(b.ctx, actions...))
}

// on runs a script on the first element e that a selector finds.
// The library's own queries use a copy of the document, which it may still be replacing after a page has loaded.
func (b tab) on(selector, script string, result any) {
	b.Helper()
	b.do(chromedp.Evaluate(fmt.Sprintf("(e => {%s})(document.querySelector(%q))", script, selector), result))
}

func (b tab) fill(selector, text string) {
	b.Helper()
	b.on(selector, "e.focus(); e.select()", nil)
	b.do(chromedp.KeyEvent(text))
}

// follow clicks, and waits for the next page.
func (b tab) follow(selector string) {
	b.Helper()
	var centre [2]float64
	b.on(selector, `e.scrollIntoView({block: "center", inline: "center"})
		const box = e.getClientRects()[0]
		return [box.x + box.width / 2, box.y + box.height / 2]`, &centre)
	_, err := chromedp.RunResponse(b.ctx, chromedp.MouseClickXY(centre[0], centre[1]))
	rig.Must(b, err)
}

// expect compares an expression of each element e that a selector finds.
func (b tab) expect(selector, expression string, want ...string) {
	b.Helper()
	var got []string
	b.do(chromedp.Evaluate(fmt.Sprintf("Array.from(document.querySelectorAll(%q), e => String(%s))", selector, expression),
		&got))
	if !slices.Equal(got, want) {
		b.Errorf("%s of %s:\n got %q\nwant %q", expression, selector, got, want)
	}
}

func (b tab) shows(selector string, want ...string) {
	b.Helper()
	b.expect(selector, "e.textContent", want...)
}

func TestInABrowser(t *testing.T) {
	start, browser := serve(t), startBrowser(t)
	for name, scenario := range map[string]func(tab){
		"search": search, "follow links": followLinks, "ask": ask, "a name with markup": nameWithMarkup, "legible": legible,
		"go back": goBack, "mend a question": mendQuestion, "a narrow window": narrowWindow,
	} {
		t.Run(name, func(t *testing.T) { scenario(openTab(t, browser, start)) })
	}
}

func search(b tab) {
	b.fill("#search input", "Secret dns-cred")
	b.follow("#search button")
	b.shows("#found td", "dns-credentials", "Secret", "garden-shop")
	b.follow("#found td a")
	b.shows("h1", "Secret garden-shop/dns-credentials")
	b.shows(".box .name", "dns-credentials", "catalog", "aws-eu-2", "aws-eu-2")
	b.shows("#audience .vertex", "Seed aws-eu", "Seed aws-eu-2")
	b.shows(".stub text", "⋯")
}

func followLinks(b tab) {
	b.on("#filter select", `e.value = "Project"`, nil)
	b.follow("#filter button")
	b.shows("h3", "| # Project:garden", "| # Project:research", "| # Project:shop")
	b.follow(`#vertices a[href$="name=garden-shop"]`)
	b.shows("h1", "Namespace garden-shop")
	b.follow(`.box[href*="name=checkout"] rect`)
	b.shows("h1", "Shoot garden-shop/checkout")
	b.follow(`.fold[href*="ConfigMap"] rect`)
	b.shows("#found td a", "audit-policy", "authentication", "authorization", "checkout.ca-cluster", "checkout.ca-kubelet")
}

func ask(b tab) {
	for field, text := range map[string]string{"seed": "gcp-us", "resource": "secret", "namespace": "garden-research",
		"name": "gcp-credentials"} {
		b.fill("#question [name="+field+"]", text)
	}
	b.follow("#question button")
	b.shows("h1", "✓ Allowed")
	b.shows(".box.path .name", "gcp-credentials", "gcp", "training", "gcp-us")

	b.fill("#question [name=seed]", "aws-eu")
	b.follow("#question button")
	var url string
	b.do(chromedp.Location(&url), chromedp.Navigate("about:blank"))
	b.do(chromedp.Navigate(url))
	b.shows("h1", "✕ Refused")
	b.shows(".missing text, .unreached .name", "✕", "missing link", "aws-eu")
}

const dnsQuestion = "?verb=get&resource=secrets&namespace=garden-shop&name=dns-credentials&seed="

func (b tab) open(query string) {
	var page string
	b.do(chromedp.Evaluate("location.origin + location.pathname", &page))
	b.do(chromedp.Navigate(page + query))
}

func mendQuestion(b tab) {
	b.fill("#question [name=seed]", "aws-eu")
	b.fill("#question [name=resource]", "secrets")
	b.fill("#question [name=name]", "garden-research/dns-credentials")
	b.follow("#question button")
	b.shows("h1, #suggestion", "Check the question", "Did you mean garden-shop/dns-credentials?")
	b.follow("#suggestion")
	b.shows("h1", "✓ Allowed")
	b.follow("#home")
	b.shows("#overview .quiet", "The garden holds")
}

func goBack(b tab) {
	b.open(dnsQuestion + "aws-eu")
	b.fill("#question [name=seed]", "gcp-us")
	b.follow("#question button")
	b.shows("h1", "✕ Refused")
	b.do(chromedp.Evaluate("setTimeout(() => history.back())", nil))
	rig.Eventually(b, "the first page is back", func() bool {
		var isBack bool // the script fails while the page changes
		return chromedp.Run(b.ctx, chromedp.Evaluate(`document.readyState == "complete" &&
			document.title.startsWith("Allowed")`, &isBack)) == nil && isBack
	})
	b.expect("#question [name=seed]", "e.value", "aws-eu")
}

func narrowWindow(b tab) {
	const inView = `(box => box.left >= 0 && box.right <= innerWidth && box.bottom <= innerHeight)
		(e.getBoundingClientRect())`
	b.do(chromedp.EmulateViewport(375, 800))
	b.open(dnsQuestion + "gcp-us")
	b.expect("#missing, .missing circle, .unreached rect", inView, "true", "true", "true")
	b.expect("html", "e.scrollWidth - e.clientWidth", "0")
	b.open(dnsQuestion + "aws-eu")
	b.expect(`.box.path[href$="kind=Seed&name=aws-eu"]`, inView, "true")
	const cutOff = `Array.from(e.querySelectorAll("td > *"))
		.filter(part => part.getBoundingClientRect().right > innerWidth)`
	b.expect("#path", cutOff+".length", "0")
	b.open("?reach=aws-eu")
	b.expect("#found", cutOff+".length", "0")
	b.expect("html", "e.scrollWidth - e.clientWidth", "0")
}

func nameWithMarkup(b tab) {
	b.shows("img, b")
	b.fill("#search input", markup)
	b.follow("#search button")
	b.shows("#found td a", markup)
	b.shows("img, b")
	b.follow("#found td a")
	b.shows("h1", "ExposureClass "+markup)
	b.expect("[name=name]", "e.value", markup, markup)
	b.shows("img, b")
	b.fill("#question [name=seed]", "gcp-us")
	b.follow("#question button")
	b.shows(".box.path title", "ExposureClass "+markup, "Shoot garden-odd/marked", "Seed gcp-us")
	b.shows("img, b")
}

func legible(b tab) {
	b.follow(`#vertices a[href$="kind=Seed&name=aws-eu"]`)
	b.follow(`#hops a[href*="hops=3"]`)
	b.expect("#drawing", `Array.from(e.querySelectorAll(".box text")).filter(text =>
		text.getBoundingClientRect().right > text.parentNode.querySelector("rect").getBoundingClientRect().right)
		.map(text => text.textContent)`, "")
	b.expect("body", `Array.from(e.querySelectorAll("input, select"))
		.filter(field => !field.labels.length && !field.ariaLabel).map(field => field.name)`, "")
	for scheme, background := range map[string]string{"light": "rgb(244, 246, 245)", "dark": "rgb(17, 22, 21)"} {
		b.do(emulation.SetEmulatedMedia().
			WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}))
		b.expect("body", "getComputedStyle(e).backgroundColor", background)
	}
	b.do(chromedp.EmulateViewport(380, 800))
	b.expect("html", "e.scrollWidth - e.clientWidth", "0")
}
