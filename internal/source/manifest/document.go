package manifest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/decode"
)

// Document is one value of a file, or one item of a List.
type Document struct {
	File string
	// Line is where the document, or the List that holds it, starts. It is 0 in a stream of JSON.
	Line int
	// Item counts from 1 within a List, and is 0 outside one.
	Item int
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
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	var members map[string]json.RawMessage
	if err := cmp.Or(decode.Into(d.JSON, &secret), decode.Into(d.JSON, &members)); err != nil {
		return nil, err
	}
	delete(members, "stringData")
	for key, value := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string]string{}
		}
		secret.Data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	if len(secret.Data) > 0 {
		members["data"], _ = json.Marshal(secret.Data) // strings always encode
	}
	return json.Marshal(members)
}

// typeOf stops as soon as it has both fields, which nearly always come first.
func typeOf(object []byte) (apiVersion, kind string) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), lenient)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return "", ""
	}
	for (apiVersion == "" || kind == "") && decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		switch value, _ := decoder.ReadValue(); name { // an error ends the loop too
		case "apiVersion":
			_ = decode.Into(value, &apiVersion) // what is no string is no type
		case "kind":
			_ = decode.Into(value, &kind)
		}
	}
	return apiVersion, kind
}

// unpacker turns one value, which may be a List whose items arrive first, into documents.
type unpacker struct {
	place Document
	visit func(Document) error
	// untyped items wait for the List's kind, which kubectl writes after them.
	untyped []Document
	items   int
}

func (u *unpacker) emit(document Document) error {
	if err := u.visit(document); err != nil {
		return fmt.Errorf("%s: %w", document.Position(), err)
	}
	return nil
}

func (u *unpacker) item(item []byte) error {
	u.items++
	document := u.place
	document.Item, document.JSON = u.items, item
	switch apiVersion, kind := typeOf(item); {
	case kind == "":
		document.JSON = bytes.Clone(item)
		u.untyped = append(u.untyped, document)
		return nil
	case strings.HasSuffix(kind, "List") && bytes.Contains(item, []byte(`"items"`)):
		return readJSON(u.place, bytes.NewReader(item), '{', u.visit)
	default:
		document.Type = schema.FromAPIVersionAndKind(apiVersion, kind)
		return u.emit(document)
	}
}

// finish takes the value without its items.
func (u *unpacker) finish(rest []byte) error {
	apiVersion, kind := typeOf(rest)
	itemKind, isList := strings.CutSuffix(kind, "List")
	if !isList && len(u.untyped) == u.items {
		return u.emitWhole(rest, schema.FromAPIVersionAndKind(apiVersion, kind))
	}
	header, _ := json.Marshal(map[string]string{"apiVersion": apiVersion, "kind": itemKind}) // strings always encode
	for _, document := range u.untyped {
		if isList && itemKind != "" && document.JSON[0] == '{' {
			document.Type, document.JSON = schema.FromAPIVersionAndKind(apiVersion, itemKind), joinObjects(document.JSON, header)
		}
		if err := u.emit(document); err != nil {
			return err
		}
	}
	return nil
}

// emitWhole is for a value that turns out to be no List, and so gets back any member named items.
func (u *unpacker) emitWhole(rest []byte, kind schema.GroupVersionKind) error {
	document := u.place
	document.Type, document.JSON = kind, rest
	if u.items > 0 {
		var items [][]byte
		for _, item := range u.untyped {
			items = append(items, item.JSON)
		}
		document.JSON = joinObjects(rest, slices.Concat([]byte(`{"items":[`), bytes.Join(items, []byte(",")), []byte("]}")))
	}
	return u.emit(document)
}

// joinObjects gives an object with the members of both. The second must have some.
func joinObjects(first, second []byte) []byte {
	opened := bytes.TrimSpace(first[:len(first)-1])
	if len(opened) == 1 {
		return second
	}
	return slices.Concat(opened, []byte(","), second[1:])
}
