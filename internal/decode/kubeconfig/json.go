package kubeconfig

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/runtime/serializer/versioning"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/clientcmd/api/latest"
)

// longestKey is less than the 1,024 characters that YAML allows.
const longestKey = 1000

var jsonCodec = versioning.NewDefaultingCodecForScheme(latest.Scheme, nil,
	json.NewSerializerWithOptions(json.DefaultMetaFactory, latest.Scheme, latest.Scheme, json.SerializerOptions{}),
	nil, runtime.InternalGroupVersioner)

// load is clientcmd.Load, which sends even JSON through the YAML parser, and spends most of its time there.
func load(data []byte) (*api.Config, error) {
	converted, isPlain := convertPlainJSON(data)
	if !isPlain {
		return clientcmd.Load(data)
	}
	config := api.NewConfig()
	_, _, err := jsonCodec.Decode(converted, &schema.GroupVersionKind{Version: latest.Version, Kind: "Config"}, config)
	return config, err
}

// convertPlainJSON gives the very bytes that the YAML parser's conversion would. Plain JSON has nothing that the two
// languages read differently: no number, escape, tab, character outside ASCII, or key that is repeated, long or apart
// from its colon.
func convertPlainJSON(data []byte) (converted jsontext.Value, isPlain bool) {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil, false
	}
	inString, stringStart := false, 0
	for i, c := range data {
		switch {
		case c == '\\' || c > '~' || c < ' ' && c != '\n':
			return nil, false
		case c == '"':
			if inString = !inString; inString {
				stringStart = i
			}
		case !inString && ('0' <= c && c <= '9' || c == ':' && (data[i-1] != '"' || i-stringStart > longestKey)):
			return nil, false
		}
	}
	converted = bytes.Clone(data)
	err := converted.Format(jsontext.ReorderRawObjects(true), jsontext.EscapeForHTML(true))
	return converted, err == nil
}
