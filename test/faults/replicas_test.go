package faults_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"example.com/garden-admission/internal/cli/manifests"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/test/internal/rig"
)

// balancer acts like a Service: new connections go to the replicas that were ready when last probed,
// open ones are left alone, and nothing is tried twice.
type balancer struct {
	net.Listener
	ready atomic.Pointer[[]*rig.Server]
}

func (b *balancer) run(t *testing.T, replicas []*rig.Server) {
	b.ready.Store(new([]*rig.Server))
	go wait.UntilWithContext(t.Context(), func(context.Context) {
		b.ready.Store(new(slices.DeleteFunc(slices.Clone(replicas), func(replica *rig.Server) bool {
			code, _ := replica.Get(replica.ProbesURL + "/readyz")
			return code != http.StatusOK
		})))
	}, 250*time.Millisecond)
	go func() {
		for turn := 0; ; turn++ {
			front, err := b.Accept()
			if err != nil {
				return
			}
			go relay(front, *b.ready.Load(), turn)
		}
	}()
}

func relay(front net.Conn, ready []*rig.Server, turn int) {
	defer front.Close()
	if len(ready) == 0 {
		return
	}
	back, err := net.Dial("tcp", strings.TrimPrefix(ready[turn%len(ready)].URL, "https://"))
	if err != nil {
		return
	}
	go func() {
		defer back.Close()
		_, _ = io.Copy(back, front) // the two ends see what went wrong
	}()
	_, _ = io.Copy(front, back)
}

func TestNoRequestFailsWhileReplicasRestart(t *testing.T) {
	takeTurn(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	defer listener.Close()
	service, url := &balancer{Listener: listener}, "https://"+listener.Addr().String()
	replicas := []*rig.Server{rig.NewServer(t, ""), rig.NewServer(t, ""), rig.NewServer(t, "")}
	certDir := replicas[0].CertDir
	s := sceneIn(t, rig.StartGarden(t, rig.AuthorizerChain(t, url, certDir, 10*time.Second)))
	for _, replica := range replicas {
		replica.Section("gardenClientConnection")["kubeconfig"] = s.garden.Kubeconfig
		replica.Section("server", "webhooks", "tls")["serverCertDir"] = certDir
		replica.Start(t)
	}
	service.run(t, replicas)
	allReady := func() {
		rig.Eventually(t, "three replicas are ready", func() bool { return len(*service.ready.Load()) == len(replicas) })
	}
	allReady()
	validating, _ := manifests.Webhooks(&config.Config{},
		manifests.Server{URL: url, CABundle: replicas[0].Certificate.Certificate}, manifests.Registration{})
	rig.Must(t, s.garden.Admin.Create(t.Context(), validating))

	user := rig.Gardenlet(s.home)
	connection, _ := s.garden.AddUser(t, user.Username, user.Groups...)
	secrets := kubernetes.NewForConfigOrDie(connection).CoreV1().RESTClient()
	read := func() error {
		return secrets.Get().Namespace(s.ns).Resource("secrets").Name("cloud").MaxRetries(0).Do(t.Context()).Error()
	}
	create := func(name string) error {
		return secrets.Post().Namespace(s.ns).Resource("secrets").Param("dryRun", "All").MaxRetries(0).
			Body(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}}).Do(t.Context()).Error()
	}
	rig.Eventually(t, "the webhooks are in force", func() bool {
		return strings.Contains(fmt.Sprint(create("foreign")), "denied the request")
	})

	var load errgroup.Group
	var answered atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	finish := sync.OnceValue(func() error { stop(); return load.Wait() })
	defer func() { _ = finish() }()
	for _, request := range slices.Repeat([]func() error{read, func() error { return create("web.ssh-keypair") }}, 4) {
		load.Go(func() error {
			for ; ctx.Err() == nil; time.Sleep(40 * time.Millisecond) {
				if err := request(); err != nil {
					return err
				}
				answered.Add(1)
			}
			return nil
		})
	}
	for _, replica := range replicas {
		before := answered.Load()
		rig.Must(t, replica.Process.Signal(syscall.SIGTERM))
		if code := replica.Wait(t); code != 0 {
			t.Errorf("a replica exited with %d", code)
		}
		replica.Start(t).WaitReady(t)
		allReady()
		if answered.Load() == before {
			t.Error("no request was answered during a restart")
		}
	}
	rig.Must(t, finish())
	t.Logf("%d requests, and none failed", answered.Load())
}
