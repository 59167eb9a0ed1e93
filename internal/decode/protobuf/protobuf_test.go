package protobuf

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	serializer "k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

type kept struct {
	Metadata struct {
		Name              string `json:"name"`
		Generation        int    `json:"generation"`
		DeletionTimestamp string `json:"deletionTimestamp"`
		Labels            struct {
			Role *string `json:"role"`
		} `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		NodeSelector map[string]string `json:"nodeSelector"`
		Volumes      []struct {
			ConfigMap *struct {
				Name string `json:"name"`
			} `json:"configMap"`
		} `json:"volumes"`
	} `json:"spec"`
}

var pod = corev1.Pod{
	TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
	ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "unread", Generation: 3, DeletionTimestamp: new(metav1.Unix(1, 0)),
		Labels: map[string]string{"role": "", "unread": "x"}},
	Spec: corev1.PodSpec{NodeSelector: map[string]string{"k": "v"}, Volumes: []corev1.Volume{{}, {
		VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: "inlined twice"},
		}},
	}}},
}

const podJSON = `{"metadata":{"name":"a","generation":3,"deletionTimestamp":"1970-01-01T00:00:01Z",` +
	`"labels":{"role":""}},"spec":{"volumes":[{},{"configMap":{"name":"inlined twice"}}],"nodeSelector":{"k":"v"}}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func streamOf(data []byte) *Stream {
	projection := must(NewProjection(reflect.TypeFor[kept](), reflect.TypeFor[corev1.Pod](), nil))
	return projection.NewStream(iotest.OneByteReader(bytes.NewReader(data)))
}

// encode and event write as the API server does.
func encode(object runtime.Object) []byte {
	return must(runtime.Encode(serializer.NewSerializer(nil, nil), object))
}

func event(eventType string, object runtime.Object) []byte {
	var frame bytes.Buffer
	data := must((&metav1.WatchEvent{Type: eventType, Object: runtime.RawExtension{Raw: encode(object)}}).Marshal())
	must(serializer.LengthDelimitedFramer.NewFrameWriter(&frame).Write(data))
	return frame.Bytes()
}

func podList(items ...corev1.Pod) []byte {
	return encode(&corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"},
		ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"}, Items: items})
}

func ignore([]byte) error { return nil }

func TestAListIsReadItemByItem(t *testing.T) {
	for _, pods := range [][]corev1.Pod{nil, {pod, pod}} {
		var items []string
		list := podList(pods...)
		rest, err := streamOf(list).List(func(item []byte) error { items = append(items, string(item)); return nil })
		if err != nil || !slices.Equal(items, slices.Repeat([]string{podJSON}, len(pods))) ||
			string(rest) != `{"metadata":{"resourceVersion":"7","continue":"more"}}` {
			t.Errorf("got %s and %s, %v", items, rest, err)
		}
		const trailer = 4 // the envelope's empty content type and encoding
		for cut := range len(list) - trailer {
			if _, err := streamOf(list[:cut]).List(ignore); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("a list that is cut at %d of %d gives %v", cut, len(list), err)
			}
		}
	}
}

func TestAWatchIsReadEventByEvent(t *testing.T) {
	status := apierrors.NewTooManyRequests("later", 30).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	stream := streamOf(slices.Concat(event("ADDED", &pod), event("BOOKMARK", &corev1.Pod{TypeMeta: pod.TypeMeta}),
		event("ERROR", &status)))
	status.TypeMeta = metav1.TypeMeta{}
	for _, want := range []string{
		`{"type":"ADDED","object":` + podJSON + `}`,
		`{"type":"BOOKMARK","object":{"metadata":{},"spec":{}}}`,
		`{"type":"ERROR","object":` + string(must(json.Marshal(status))) + `}`,
	} {
		if got, err := stream.Next(); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	if _, err := stream.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the end gives %v", err)
	}
	for whole, cut := event("ADDED", &pod), 1; cut < len(whole); cut++ {
		if _, err := streamOf(whole[:cut]).Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("an event that is cut at %d gives %v", cut, err)
		}
	}
}

func TestAnotherAnswerIsRefused(t *testing.T) {
	secret := &corev1.Secret{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	list := func(data []byte) error { _, err := streamOf(data).List(ignore); return err }
	next := func(data []byte) error { _, err := streamOf(data).Next(); return err }
	for want, err := range map[string]error{
		"the answer is no PodList":  list(encode(secret)),
		"the answer is no Pod":      next(event("ADDED", secret)),
		"the answer is no Status":   next(event("ERROR", &pod)),
		"the protobuf is malformed": list([]byte(`{"items":[]}`)),
		"larger than 16 MiB":        next([]byte(`{"type":"ADDED"}`)),
	} {
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFieldThatCannotBeDeliveredIsAnError(t *testing.T) {
	for want, target := range map[string]any{
		`Pod.spec has no protobuf field for ["nodename"]`: struct {
			Spec struct {
				Misspelt string `json:"nodename"`
			} `json:"spec"`
		}{},
		`Pod has no protobuf field for ["kind"]`: struct {
			Kind string `json:"kind"`
		}{},
		"Pod.spec is a message": struct {
			Spec json.RawMessage `json:"spec"`
		}{},
		"Pod.spec is read into two fields": struct {
			kept
			Again struct{} `json:"spec"`
		}{},
	} {
		_, err := NewProjection(reflect.TypeOf(target), reflect.TypeFor[corev1.Pod](), nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(podList(pod, pod))
	f.Add(event("ADDED", &pod))
	f.Fuzz(func(t *testing.T, data []byte) {
		check := func(text []byte, err error) error {
			if err == nil && !json.Valid(text) {
				t.Errorf("%s is no JSON", text)
			}
			return nil
		}
		_ = check(streamOf(data).Next())
		_ = check(streamOf(data).List(func(item []byte) error { return check(item, nil) }))
	})
}
