package explorer

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// meter counts a body without keeping it.
type meter struct {
	*httptest.ResponseRecorder
	bytes int
}

func (m *meter) Write(data []byte) (int, error) {
	m.bytes += len(data)
	return len(data), nil
}

func BenchmarkPagesOf10000Shoots(b *testing.B) {
	s := siteWith(b, generated(10_000)...)
	for _, c := range []struct{ name, query string }{
		{"start", ""},
		{"page-of-shoots", "kind=Shoot&page=50"},
		{"all-shoots", "kind=Shoot"},
		{"search-one", "q=shoot4711"},
		{"search-near", "q=shot4711"},
		{"reach", "reach=seed7"},
		{"search-all", "q=e"},
		{"draw-shoot", "kind=Shoot&namespace=garden-team471&name=shoot4711&hops=3"},
		{"draw-seed", "kind=Seed&name=seed7&hops=6"},
		{"draw-cloudprofile", "kind=CloudProfile&name=aws&hops=6"},
		{"allow-secret", "seed=seed7&verb=get&resource=secrets&namespace=garden-team0&name=credentials"},
		{"refuse-cloudprofile", "exact=1&seed=other&verb=get&resource=cloudprofiles&name=aws"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var response *meter
			for b.Loop() {
				response = &meter{ResponseRecorder: httptest.NewRecorder()}
				s.pages[seedPath].ServeHTTP(response, httptest.NewRequest(http.MethodGet, seedPath+"?"+c.query, nil))
			}
			if response.Code != http.StatusOK {
				b.Fatalf("status %d", response.Code)
			}
			b.ReportMetric(float64(response.bytes)/1024, "KiB/page")
		})
	}
}
