package docs_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"example.com/garden-admission/internal/cli/serve"
	"example.com/garden-admission/internal/config"
)

var codeSpan = regexp.MustCompile("`([^` ]+)[^`]*`")

// firstColumn gives what a section's table names. A name that starts with a dot is a sibling of the one before.
func firstColumn(t *testing.T, heading, prefix string) (names []string) {
	_, section, _ := strings.Cut(read(t, "../../docs/configuration.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if !strings.HasPrefix(line, "| ") {
			continue
		}
		cell, _, _ := strings.Cut(line, " | ")
		for _, span := range codeSpan.FindAllStringSubmatch(cell, -1) {
			name := prefix + span[1]
			if span[1][0] == '.' {
				sibling := names[len(names)-1]
				name = sibling[:strings.LastIndex(sibling, ".")] + span[1]
			}
			names = append(names, name)
		}
	}
	return names
}

func keysOf(value reflect.Type, path string) (keys []string) {
	switch {
	case path == "hardening", path == "server.https": // described elsewhere
	case path == "featureGates":
		path += "." + config.StrictAuditPolicyValidation
	case value.Kind() == reflect.Pointer:
		return keysOf(value.Elem(), path)
	case value.Kind() == reflect.Slice && value.Elem().Kind() == reflect.Struct:
		return keysOf(value.Elem(), path+"[]")
	case value.Kind() == reflect.Struct && value.Name() != "Quantity":
		for field := range value.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
				keys = append(keys, keysOf(field.Type, strings.TrimPrefix(path+"."+name, "."))...)
			}
		}
		return keys
	}
	return []string{path}
}

func TestTheConfigurationPageHasTheServersFlagsAndKeys(t *testing.T) {
	documented := slices.Concat(firstColumn(t, "Flags", ""), firstColumn(t, "The file", ""),
		firstColumn(t, "Size and count limits", "server.resourceAdmissionConfiguration."))
	known := keysOf(reflect.TypeFor[config.Config](), "")
	serve.Command().Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	for _, name := range known {
		if !slices.Contains(documented, name) {
			t.Errorf("docs/configuration.md lacks %s", name)
		}
	}
	for _, name := range documented {
		if !slices.Contains(known, name) {
			t.Errorf("docs/configuration.md has %s, which the server does not know", name)
		}
	}
}
