package kubeconfig

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"strconv"

	"k8s.io/client-go/tools/clientcmd/api"

	"example.com/garden-admission/internal/decode"
)

const (
	// shortestBlob is the length from which replacing a value pays.
	shortestBlob   = 128
	longestOutline = 16 << 10
	base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
)

// markerPrefix is random, so that no kubeconfig can hold a marker of its own.
var markerPrefix = "m" + rand.Text()

// Outline is Parse for a caller that does not use the inline certificates and keys, which it may find replaced.
//
// Those are nine tenths of a kubeconfig, and the YAML parser reads them a character at a time. So each is swapped for a
// short marker first. The result counts only if every marker turns up as the whole value of such a field, which proves
// that nothing else has changed; otherwise the original is parsed.
func Outline(ctx context.Context, data []byte) (*api.Config, error) {
	if len(data) <= decode.LargestDocument {
		shortened, markers := replaceBlobs(data)
		// A shortcut that fails must have cost little, and an alias would repeat a marker in place of its long value.
		if len(markers) > 0 && len(shortened) <= longestOutline && !bytes.Contains(shortened, []byte("*")) {
			if config, err := parse(ctx, shortened); err == nil && holdsAll(config, markers) {
				return config, nil
			}
		}
	}
	return parse(ctx, data)
}

func replaceBlobs(rest []byte) (shortened []byte, markers map[string]bool) {
	markers = map[string]bool{}
	for {
		_, value, found := bytes.Cut(rest, []byte("-data"))
		if !found {
			return append(shortened, rest...), markers
		}
		value = bytes.TrimLeft(value, `": `)
		shortened, rest = append(shortened, rest[:len(rest)-len(value)]...), value
		if end := len(value) - len(bytes.TrimLeft(value, base64Alphabet)); isBlob(value[:end]) {
			marker := markerPrefix + strconv.Itoa(len(markers))
			markers[marker] = true
			shortened, rest = base64.StdEncoding.AppendEncode(shortened, []byte(marker)), value[end:]
		}
	}
}

// isBlob tells of a run of base64's characters whether it is long and valid, and cannot be a number to YAML.
func isBlob(value []byte) bool {
	if len(value) < shortestBlob || len(bytes.TrimLeft(value, "0123456789abcdefABCDEFxXoO+")) == 0 {
		return false
	}
	padding := bytes.IndexByte(value, '=')
	return len(value)%4 == 0 && (padding < 0 || string(value[padding:]) == "=" || string(value[padding:]) == "==")
}

func holdsAll(config *api.Config, markers map[string]bool) bool {
	for _, cluster := range config.Clusters {
		delete(markers, string(cluster.CertificateAuthorityData))
	}
	for _, user := range config.AuthInfos {
		delete(markers, string(user.ClientCertificateData))
		delete(markers, string(user.ClientKeyData))
	}
	return len(markers) == 0
}
