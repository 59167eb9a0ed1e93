package manifest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/decode"
)

// Document is one value of a file, or one item of a List.
type Document struct {
	File string
	// Line is where the document, or the List that holds it, starts. It is 0 in a file of JSON.
	Line int
	// Item counts from 1 within a List, and is 0 outside one.
	Item int
	// RepeatedKey is the line of a key that occurs twice in its mapping, or 0. A List reports it with its next item.
	RepeatedKey int
	// Type is empty unless the document is a Kubernetes object.
	Type schema.GroupVersionKind
	// JSON is valid only during the call that receives it.
	JSON []byte
}

// Position names the file and the place in it.
func (d Document) Position() string {
	position := d.File
	if d.Line > 0 {
		position += fmt.Sprint(":", d.Line)
	}
	if d.Item > 0 {
		position += fmt.Sprint(", item ", d.Item)
	}
	return position
}

// AsStored gives the JSON as an API server would keep it: a Secret's stringData is merged into its data.
func (d Document) AsStored() ([]byte, error) {
	if d.Type.GroupKind() != (schema.GroupKind{Kind: "Secret"}) && d.Type.Kind != "InternalSecret" ||
		!bytes.Contains(d.JSON, []byte(`"stringData"`)) {
		return d.JSON, nil
	}
	var secret struct {
		Data       map[string]string `json:"data"` // only its type is checked
		StringData map[string]string `json:"stringData"`
	}
	if err := decode.Into(d.JSON, &secret); err != nil {
		return nil, err
	}
	patch := map[string]any{"stringData": nil}
	for key, value := range secret.StringData {
		secret.StringData[key] = base64.StdEncoding.EncodeToString([]byte(value))
		patch["data"] = secret.StringData
	}
	return merge(d.JSON, patch)
}

func merge(object []byte, patch map[string]any) ([]byte, error) {
	text, _ := json.Marshal(patch) // strings always encode
	return jsonpatch.MergePatch(object, text)
}
