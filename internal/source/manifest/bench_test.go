package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// BenchmarkLoad reads 1,000 Shoots of 14 KiB each, as kubectl prints them.
func BenchmarkLoad(b *testing.B) {
	var conditions, items []any
	for i := range 100 {
		conditions = append(conditions, map[string]any{"type": fmt.Sprint("Condition", i), "status": "True",
			"message": strings.Repeat("word ", 18)})
	}
	for i := range 1000 {
		items = append(items, map[string]any{
			"apiVersion": "core.gardener.cloud/v1beta1", "kind": "Shoot", "metadata": map[string]any{"name": fmt.Sprint("s", i),
				"namespace": "garden"},
			"spec": map[string]any{"seedName": fmt.Sprint("seed", i%40)}, "status": map[string]any{"conditions": conditions},
		})
	}
	for format, marshal := range map[string]func(any) ([]byte, error){
		"JSON": func(list any) ([]byte, error) { return json.MarshalIndent(list, "", "    ") }, "YAML": yaml.Marshal,
	} {
		b.Run(format, func(b *testing.B) {
			dump, err := marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(dump)))
			b.ReportAllocs()
			for b.Loop() {
				if s, err := load(text(string(dump))); err != nil || s.Loaded != len(items) {
					b.Fatal(err)
				}
			}
		})
	}
}
