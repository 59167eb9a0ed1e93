package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/rawjson"
	"example.com/garden-admission/internal/gardener"
)

// unpacker turns one value, which may be a List whose items arrive first, into documents.
type unpacker struct {
	place Document
	visit func(Document) error
	// untyped items wait for the List's kind, which kubectl writes after them.
	untyped []Document
	items   int
	// expansion is how many bytes aliases have added to the file.
	expansion *int
}

// newStream reads an array as the items of a List.
func newStream(text io.Reader, opening byte) *decode.Stream {
	if opening == '[' {
		text = io.MultiReader(strings.NewReader(`{"kind":"List","items":`), text, strings.NewReader("}"))
	}
	return decode.NewStream(text)
}

// takeItems reads the stream's next value, and gives it without its items.
func (u *unpacker) takeItems(stream *decode.Stream) (rest []byte, err error) {
	var refusal error
	rest, err = stream.List(func(item []byte) error {
		refusal = u.item(item)
		return refusal
	})
	if refusal != nil || err == nil {
		return rest, refusal
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the JSON ends too early")
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok { // its text quotes the input
		err = fmt.Errorf("invalid JSON near byte %d", syntax.ByteOffset)
	}
	return nil, fmt.Errorf("%s: %w", u.place.Position(), err)
}

func (u *unpacker) item(item []byte) error {
	u.items++
	document, keys := u.describe(item, u.items)
	switch {
	case item[0] == '[' || keys["items"] > 0 && document.Type.Kind != "":
		return (&unpacker{place: u.place, visit: u.visit}).readJSON(bytes.NewReader(item), item[0])
	case document.Type.Kind != "" || decode.IsTwoObjects(keys):
		return u.emit(document, keys)
	case item[0] != 'n':
		document.JSON = bytes.Clone(item)
		u.untyped = append(u.untyped, document)
	}
	return nil
}

// finish gets the value without its items. It emits the items that waited for the List's kind, and then the value
// itself unless that is a List.
func (u *unpacker) finish(rest []byte) error {
	untyped, items := u.untyped, u.items
	u.untyped, u.items = nil, 0
	whole, keys := u.describe(rest, 0)
	itemKind, isList := strings.CutSuffix(whole.Type.Kind, "List")
	named, _ := gardener.MetadataOf(rest) // what has the wrong type is no name
	isList = isList && (itemKind == "" || named.Name == "")
	if !isList && items > 0 && len(untyped) == items { // an object with a field named items
		var values []json.RawMessage
		for _, item := range untyped {
			values = append(values, item.JSON)
		}
		whole.JSON, untyped = withMembers(rest, map[string]any{"items": values}), nil
	}
	for _, document := range untyped {
		if isList && itemKind != "" && document.JSON[0] == '{' {
			document.Type = whole.Type.GroupVersion().WithKind(itemKind)
			document.JSON = withMembers(document.JSON, map[string]any{"apiVersion": whole.Type.GroupVersion().String(),
				"kind": itemKind})
		}
		if err := u.emit(document, nil); err != nil {
			return err
		}
	}
	// A List without items is a document too, unless it is empty: its items may be under a misspelt key.
	if isList && (items > 0 || keys["apiVersion"]+keys["kind"]+keys["metadata"] == len(keys)) {
		return nil
	}
	return u.emit(whole, keys)
}

// describe gives a value as a document, and how often each of its keys with a value occurs.
func (u *unpacker) describe(value []byte, item int) (Document, map[string]int) {
	var apiVersion, kind string
	keys := map[string]int{}
	rawjson.Members(value, 0, func(quotedName []byte, start int) int {
		name, end := string(rawjson.Unquote(quotedName)), rawjson.Skip(value, start, 1)
		if value[start] != 'n' {
			keys[name]++
		}
		if value[start] == '"' && name == "apiVersion" {
			apiVersion = string(rawjson.Unquote(value[start:end]))
		} else if value[start] == '"' && name == "kind" {
			kind = string(rawjson.Unquote(value[start:end]))
		}
		return end
	})
	document := u.place
	document.Item, document.Type, document.JSON = item, schema.FromAPIVersionAndKind(apiVersion, kind), value
	return document, keys
}

func (u *unpacker) emit(document Document, keys map[string]int) error {
	u.place.RepeatedKey = 0
	err := errors.New("its keys are repeated; is it two objects?")
	if !decode.IsTwoObjects(keys) {
		err = u.visit(document)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", document.Position(), err)
	}
	return nil
}

func withMembers(object []byte, members map[string]any) []byte {
	added, _ := json.Marshal(members) // strings and JSON always encode
	if opened := bytes.TrimSpace(object[:len(object)-1]); len(opened) > 1 {
		return slices.Concat(opened, []byte(","), added[1:])
	}
	return added
}
