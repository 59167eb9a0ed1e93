package faults_test

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/garden-admission/test/internal/rig"
)

// verdict is an answer of either protocol. An authorizer gives no code.
type verdict struct {
	allowed bool
	code    int
	message string
}

// framing says whether a request has a Content-Length.
type framing string

const (
	declared framing = "with Content-Length"
	streamed framing = "without Content-Length"
)

// post can be used from any goroutine.
func post(client *http.Client, url string, body []byte, f framing) (verdict, error) {
	var reader io.Reader = bytes.NewReader(body)
	if f == streamed {
		reader = io.MultiReader(reader)
	}
	request, err := http.NewRequest(http.MethodPost, url, reader)
	if err != nil {
		return verdict{}, err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	return readVerdict(client.Do(request))
}

func readVerdict(response *http.Response, err error) (verdict, error) {
	if err != nil {
		return verdict{}, err
	}
	defer response.Body.Close()
	if contentType := response.Header.Get("Content-Type"); response.StatusCode != http.StatusOK ||
		contentType != "application/json" {
		return verdict{}, fmt.Errorf("the answer is %s, of the type %s", response.Status, contentType)
	}
	var review struct {
		Status struct {
			Allowed         bool
			EvaluationError string
		}
		Response struct {
			Allowed bool
			Status  struct {
				Code    int
				Message string
			}
		}
	}
	text, err := io.ReadAll(response.Body)
	if err == nil {
		err = json.Unmarshal(text, &review)
	}
	admission := review.Response
	return verdict{review.Status.Allowed || admission.Allowed, admission.Status.Code,
		review.Status.EvaluationError + admission.Status.Message}, err
}

func marshal(t *testing.T, review any) []byte {
	t.Helper()
	text, err := json.Marshal(review)
	rig.Must(t, err)
	return text
}

// padded gives a review of exactly that size.
func padded(review []byte, size int) []byte {
	return append(bytes.Repeat([]byte(" "), size-len(review)), review...)
}

func (s *scene) tlsConfig() *tls.Config {
	return &tls.Config{RootCAs: s.Client.Transport.(*http.Transport).TLSClientConfig.RootCAs}
}

// clientOf speaks nothing but HTTP/1.1 or HTTP/2, on connections of its own.
func (s *scene) clientOf(version int) *http.Client {
	transport := &http.Transport{TLSClientConfig: s.tlsConfig(), Protocols: &http.Protocols{}, MaxIdleConnsPerHost: 32}
	transport.Protocols.SetHTTP1(version == 1)
	transport.Protocols.SetHTTP2(version == 2)
	s.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: s.Client.Timeout}
}

// deadline only ends a test that would otherwise hang.
func (s *scene) deadline() time.Time { return time.Now().Add(s.Client.Timeout) }

// wire is a connection on which a test writes each byte itself.
type wire struct {
	*tls.Conn
	t *testing.T
}

func (s *scene) dial(protocols ...string) wire {
	s.t.Helper()
	config := s.tlsConfig()
	config.NextProtos = protocols
	connection, err := tls.Dial("tcp", strings.TrimPrefix(s.URL, "https://"), config)
	rig.Must(s.t, err)
	s.t.Cleanup(func() { connection.Close() })
	rig.Must(s.t, connection.SetDeadline(s.deadline()))
	return wire{connection, s.t}
}

func (w wire) send(data []byte) wire {
	w.t.Helper()
	_, err := w.Write(data)
	rig.Must(w.t, err)
	return w
}

func (w wire) sendHeaders(path string, length int) wire {
	w.t.Helper()
	return w.send(fmt.Appendf(nil,
		"POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", path, length))
}

func (w wire) verdict() verdict {
	w.t.Helper()
	v, err := readVerdict(http.ReadResponse(bufio.NewReader(w), nil))
	rig.Must(w.t, err)
	return v
}

// awaitInFlight waits until a webhook's handler runs for that many requests.
func (s *scene) awaitInFlight(path string, want int) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%d requests are in flight", want), func() bool {
		got, _ := s.Metric(s.t, "controller_runtime_webhook_requests_in_flight", `webhook="`+path+`"`)
		return got == float64(want)
	})
}
