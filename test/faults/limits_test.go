package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const mebibyte = 1 << 20

func (s *scene) allowedAccess() []byte {
	return marshal(s.t, rig.AccessReview(rig.Gardenlet(s.home), "get", gardener.Secrets, s.ns, "cloud"))
}

func (s *scene) allowedAdmission() []byte { return marshal(s.t, s.creation(safeSecret)) }

func TestBodiesAreLimitedToTheByte(t *testing.T) {
	s := newScene(t).run()
	for _, endpoint := range []struct {
		path    string
		review  []byte
		largest int
	}{{kubeconfigSecrets, s.allowedAdmission(), 7*mebibyte - 1}, {rig.SeedAuthorizer, s.allowedAccess(), mebibyte}} {
		for _, size := range []int{64<<10 - 1, 64 << 10, 64<<10 + 1, endpoint.largest, endpoint.largest + 1} {
			body := padded(endpoint.review, size)
			for _, version := range []int{1, 2} {
				for _, f := range []framing{declared, streamed} {
					v, err := post(s.clientOf(version), s.URL+endpoint.path, body, f)
					if fits := size <= endpoint.largest; err != nil || v.allowed != fits ||
						!fits && !strings.Contains(v.message, "larger than") {
						t.Errorf("%d bytes to %s over HTTP/%d %s: got %+v, %v", size, endpoint.path, version, f, v, err)
					}
				}
			}
		}
	}
}

func TestACallerThatSendsBeforeItReadsHearsTheRefusal(t *testing.T) {
	s := newScene(t).run()
	body := padded(s.allowedAdmission(), 15*mebibyte)
	if v := s.dial().sendHeaders(kubeconfigSecrets, len(body)).send(body).
		verdict(); v.code != http.StatusRequestEntityTooLarge {
		t.Errorf("got %+v", v)
	}
	if v := s.dial().sendHeaders(kubeconfigSecrets, 100*mebibyte).verdict(); v.code != http.StatusRequestEntityTooLarge {
		t.Errorf("a huge body is not refused by its headers: %+v", v)
	}
}

func TestDeepNestingAndAliasesAreRefused(t *testing.T) {
	s := newScene(t)
	s.limitSize("1Mi")
	s.run()
	for path, review := range map[string][]byte{resourceSize: s.allowedAdmission(),
		rig.SeedAuthorizer: s.allowedAccess()} {
		for depth, allowed := range map[int]bool{10_000: true, 10_001: false, 300_000: false} {
			body := fmt.Appendf(nil, `{"deep":%s%s,%s`, strings.Repeat("[", depth-1), strings.Repeat("]", depth-1), review[1:])
			if v, err := post(s.Client, s.URL+path, body, declared); err != nil || v.allowed != allowed ||
				!allowed && !strings.Contains(v.message, "nested") {
				t.Errorf("depth %d to %s: got %+v, %v", depth, path, v, err)
			}
		}
	}
	aliases := "level0: &level0 [text]\n"
	for level := 1; level < 15; level++ {
		aliases += fmt.Sprintf("level%[1]d: &level%[1]d [%[2]s]\n", level, strings.Repeat(fmt.Sprintf("*level%d,", level-1),
			8))
	}
	s.answers(http.StatusBadRequest, kubeconfigSecrets, s.creation(kubeconfigSecret(aliases)))
}

func TestCallersThatStallAreDropped(t *testing.T) {
	s := newScene(t).run()
	const http2Preface, emptySettings = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
	const halfOfHeadersFrame = "\x00\x00\x40\x01\x04\x00\x00\x00\x01\x83"
	inHandshake, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "https://"))
	rig.Must(t, err)
	defer inHandshake.Close()
	inBody := s.dial().sendHeaders(rig.SeedAuthorizer, 100).send([]byte("{"))
	inLargeBody := s.dial().sendHeaders(kubeconfigSecrets, mebibyte).send(padded(nil, mebibyte/2))
	inStream, streamWriter := io.Pipe()
	defer streamWriter.Close()
	overHTTP2 := make(chan string, 1)
	go func() {
		overHTTP2 <- fmt.Sprint(readVerdict(s.clientOf(2).Post(s.URL+rig.ShootAuthorizer, "application/json", inStream)))
	}()

	for where, connection := range map[string]net.Conn{
		"the handshake":    inHandshake,
		"HTTP/1.1 headers": s.dial().send([]byte("POST / HTTP/1.1\r\nHost: loc")),
		"HTTP/2 headers":   s.dial("h2").send([]byte(http2Preface + emptySettings + halfOfHeadersFrame)),
	} {
		rig.Must(t, connection.SetDeadline(s.deadline()))
		if _, err := io.Copy(io.Discard, connection); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a caller that stalls in %s is not dropped", where)
		}
	}
	s.awaitInFlight(rig.SeedAuthorizer, 1) // a body has longer than headers
	for _, answer := range []string{fmt.Sprint(inBody.verdict()), fmt.Sprint(inLargeBody.verdict()), <-overHTTP2} {
		if !hasAll(answer, "{false", "reading the body", "timeout") {
			t.Errorf("a body that stalls gets %s", answer)
		}
	}
	s.is(true, readsCloud("$home"))
}

func TestLargeBodiesWaitForRoomAndOthersDoNot(t *testing.T) {
	s := newScene(t).run()
	large := padded(s.allowedAdmission(), 7*mebibyte-1)
	var holders []wire
	for s.dial().sendHeaders(kubeconfigSecrets+"?timeout=1s", len(large)).send(large).
		verdict().code != http.StatusTooManyRequests {
		if len(holders) == 2 {
			t.Fatal("a third body finds room")
		}
		holders = append(holders, s.dial().sendHeaders(kubeconfigSecrets, len(large)).send(large[:len(large)-1]))
	}

	// These wait on the very connection that the others then use.
	client, waiting := s.clientOf(2), make(chan error, 20)
	_, err := post(client, s.URL+rig.SeedAuthorizer, s.allowedAccess(), declared)
	rig.Must(t, err)
	allowed := func(path string, body []byte) error {
		v, err := post(client, s.URL+path, body, declared)
		if err == nil && !v.allowed {
			err = fmt.Errorf("%d bytes to %s: %+v", len(body), path, v)
		}
		return err
	}
	waiter := padded(s.allowedAdmission(), mebibyte+1)
	for range cap(waiting) {
		go func() { waiting <- allowed(kubeconfigSecrets, waiter) }()
	}
	s.awaitInFlight(kubeconfigSecrets, len(holders)+cap(waiting))
	for _, size := range []int{4 << 10, mebibyte} {
		rig.Must(t, allowed(rig.SeedAuthorizer, padded(s.allowedAccess(), size)))
		rig.Must(t, allowed(kubeconfigSecrets, padded(s.allowedAdmission(), size)))
	}
	if len(waiting) > 0 {
		t.Fatalf("a large body did not wait: %v", <-waiting)
	}

	// Room comes back from a caller that finishes, and from those that leave.
	if v := holders[0].send(large[len(large)-1:]).verdict(); !v.allowed {
		t.Errorf("got %+v", v)
	}
	for _, holder := range holders {
		holder.Close()
	}
	for range cap(waiting) {
		rig.Must(t, <-waiting)
	}
	s.awaitInFlight(kubeconfigSecrets, 0)
}

func TestAnObjectOverTheLimitsCanStillBeDeleted(t *testing.T) {
	s := newScene(t)
	s.limitSize("100")
	s.run()
	held := with(unsafeSecret, "finalizers: [gardener.cloud/gardener]")
	for path, refusal := range map[string]int32{resourceSize: http.StatusForbidden,
		kubeconfigSecrets: http.StatusUnprocessableEntity} {
		for text, code := range map[string]int32{
			unsafeSecret: http.StatusOK, with(unsafeSecret, "labels: {a: b}"): refusal,
			with(held,
				`annotations: {confirmation.gardener.cloud/deletion: "true"}`): http.StatusOK,
			with(held, `annotations: {confirmation.gardener.cloud/deletion: "true", gardener.cloud/timestamp: `+
				strings.Repeat("x", 1025)+"}"): refusal,
		} {
			s.answers(code, path, rig.AdmissionReview(tenant, s.object(text), s.object(held)))
		}
	}
}

func TestNamespacesDoNotMultiplySeries(t *testing.T) {
	s := newScene(t).run()
	review := marshal(t, s.creation(unsafeSecret))
	refuseIn := func(number int) {
		_, err := post(s.Client, s.URL+kubeconfigSecrets,
			bytes.ReplaceAll(review, []byte(s.ns), fmt.Append(nil, "tenant-", number)), declared)
		rig.Must(t, err)
	}
	for number := range 1200 {
		refuseIn(number)
	}
	refuseIn(0)
	const name = prefix + "rejected_resources_total"
	_, page := s.Get(s.MetricsURL + "/metrics")
	if series := strings.Count(page, "\n"+name+"{"); series != 1001 {
		t.Errorf("%d series, want 1001", series)
	}
	for namespace, want := range map[string]int{"tenant-0": 2, "tenant-999": 1, "(other)": 200} {
		if line := fmt.Sprintf("%s{kind=\"Secret\",namespace=%q,operation=\"CREATE\",reason=\"Rejected Kubeconfig\"} %d\n",
			name, namespace, want); !strings.Contains(page, line) {
			t.Errorf("the metrics lack %s", line)
		}
	}
}
