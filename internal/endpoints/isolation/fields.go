package isolation

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// fields are parts of an object that an update may change.
type fields struct {
	says string
	// paths have dots between keys, and may end in *.
	paths []string
	// when, if set, limits which changes pass.
	when func(w *write, path string, value, old decode.Raw) bool
}

func field(path string) fields { return fields{says: "`" + path + "`", paths: []string{path}} }

var (
	annotations, status, spec = field("metadata.annotations"), field("status"), field("spec")

	// always are the API server's own bookkeeping, and what every gardenlet's controller sets.
	always = fields{paths: []string{
		"metadata.finalizers", "metadata.generation", "metadata.managedFields", "metadata.resourceVersion",
	}}
	// owners are left to the check usualOwners.
	owners = fields{paths: []string{"metadata.ownerReferences"}}
)

// What the API servers fill in on the way is not the client's doing. They overwrite whatever it wrote there, but not
// in a write to status, which can change metadata too.
var (
	extensionLabels  = filledIn("metadata.labels.provider.extensions.gardener.cloud/*")
	seedLabels       = filledIn("metadata.labels." + gardener.SeedLabelPrefix + "*")
	bastionPlacement = filledIn("spec.seedName", "spec.providerType")

	// A BackupEntry's are overwritten in a write to status too.
	entrySeedLabels = fields{paths: seedLabels.paths}

	// gardener-apiserver takes these from the ManagedSeed's Shoot, and refuses other values.
	templateDefaults = fields{
		paths: []string{template + "networks.nodes", template + "networks.pods", template + "networks.services",
			template + "provider.zones"},
		when: func(_ *write, _ string, _, old decode.Raw) bool { return decode.Equivalent(old, nil) },
	}
	providerLabels = fields{
		paths: []string{"metadata.labels." + gardener.ProviderLabelPrefix + "*"},
		when: func(w *write, path string, value, _ decode.Raw) bool {
			if !slices.Contains(w.garden.ProviderLabels(w.resource, w.key), strings.TrimPrefix(path, "metadata.labels.")) {
				return value == nil
			}
			return string(value) == `"true"`
		},
	}
)

const template = "spec.gardenlet.config.seedConfig.spec."

func filledIn(paths ...string) fields {
	return fields{paths: paths, when: func(w *write, _ string, _, _ decode.Raw) bool { return w.subresource != "status" }}
}

// only lists what may change, as Kubernetes' NodeRestriction does, so that a field which nobody thought of may not.
func only(listed ...fields) Check {
	says := "changes only finalizers"
	for _, f := range listed {
		if f.says != "" {
			says += ", " + f.says
		}
	}
	listed = append(listed, always, owners)
	return Check{says, theObjects, func(w *write) {
		if path := w.unlistedChange(listed, "", w.new.raw, w.old.raw); path != "" {
			w.object(hardening.UnchangedSpec, "a client may not change "+path)
		}
	}}
}

// unlistedChange names the first changed field that is not listed. It goes only as deep as the list does, and so never
// names a key of a Secret's data.
func (w *write) unlistedChange(listed []fields, path string, value, old decode.Raw) string {
	if bytes.Equal(value, old) {
		return ""
	}
	below, isPartlyListed := strings.TrimPrefix(path+".", "."), path == ""
	for _, f := range listed {
		for _, pattern := range f.paths {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			if (pattern == path || isPrefix && strings.HasPrefix(path, prefix)) &&
				(f.when == nil || f.when(w, path, value, old)) {
				return ""
			}
			isPartlyListed = isPartlyListed || strings.HasPrefix(pattern, below)
		}
	}
	if isPartlyListed {
		members, isObject := decode.Members(value)
		oldMembers, wasObject := decode.Members(old)
		if !isObject || !wasObject {
			return strings.TrimSuffix(below, ".") + " (more than 1,000 keys, or not an object)"
		}
		keys := slices.AppendSeq(slices.Collect(maps.Keys(members)), maps.Keys(oldMembers))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			if changed := w.unlistedChange(listed, below+key, members[key], oldMembers[key]); changed != "" {
				return changed
			}
		}
		return ""
	}
	// An empty label is still a label.
	if decode.Equivalent(value, old) && (!strings.HasPrefix(path, "metadata.") || string(value)+string(old) != `""`) {
		return ""
	}
	return path
}
