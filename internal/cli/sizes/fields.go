package sizes

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Field is a part of an object, by its path. Its value is never shown.
type Field struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
}

const (
	mostFields   = 3
	deepestField = 3
)

// largestFields leaves out what the endpoint does not measure.
func largestFields(data []byte) []Field {
	var object map[string]any
	_ = kubejson.Unmarshal(data, &object) // it has been measured
	delete(object, "status")
	if metadata, isMap := object["metadata"].(map[string]any); isMap {
		delete(metadata, "managedFields")
	}
	fields := fieldsOf(object, "", deepestField)
	slices.SortFunc(fields, func(a, b Field) int { return cmp.Or(b.Bytes-a.Bytes, strings.Compare(a.Path, b.Path)) })
	return fields[:min(len(fields), mostFields)]
}

func fieldsOf(object map[string]any, parent string, depth int) []Field {
	var fields []Field
	for name, value := range object {
		path := strings.TrimPrefix(parent+"."+name, ".")
		if strings.ContainsAny(name, "./") {
			path = parent + "[" + name + "]"
		}
		if members, isMap := value.(map[string]any); isMap && depth > 1 {
			fields = append(fields, fieldsOf(members, path, depth-1)...)
			continue
		}
		text, _ := json.Marshal(value) // it was JSON
		fields = append(fields, Field{path, len(text)})
	}
	return fields
}
