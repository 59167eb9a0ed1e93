package limits

import (
	"encoding/json"
	"errors"

	kubejson "k8s.io/apimachinery/pkg/util/json"
)

var (
	errNoObject = errors.New("it is absent, or not a JSON object")
	errMetadata = errors.New("its metadata is not an object")
)

// Measure gives the length that encoding/json would give an object, without its status and managedFields.
func Measure(data []byte) (int, error) {
	var object map[string]any
	if kubejson.Unmarshal(data, &object) != nil || object == nil {
		return 0, errNoObject
	}
	delete(object, "status")
	switch metadata := object["metadata"].(type) {
	case nil:
	case map[string]any:
		delete(metadata, "managedFields")
	default:
		return 0, errMetadata
	}
	text, err := json.Marshal(object)
	return len(text), err
}
