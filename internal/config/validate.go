package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// ValidateAddress refuses a server's namespace or URL that kube-apiserver would refuse, or could never call.
func ValidateAddress(namespace, address string) error {
	if faults := validation.ValidateNamespaceName(namespace, false); len(faults) > 0 {
		return fmt.Errorf("the namespace %q is invalid: %s", namespace, strings.Join(faults, "; "))
	}
	if u, err := url.Parse(address); err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil ||
		strings.ContainsAny(address, "?#") {
		return errors.New("the URL must be https://HOST[:PORT], with no user, query or fragment")
	}
	return nil
}

func (c *Config) validate(overrides Overrides) error {
	var f decode.Faults
	decode.OneOf(&f, field.NewPath("apiVersion"), c.APIVersion, APIVersion)
	decode.OneOf(&f, field.NewPath("kind"), c.Kind, Kind)
	decode.OneOf(&f, field.NewPath("logLevel"), c.LogLevel, "debug", "info", "error")
	decode.OneOf(&f, field.NewPath("logFormat"), c.LogFormat, "json", "text")
	checkMode(&f, field.NewPath("--hardening"), hardening.Mode(overrides.Hardening))
	checkUnknownRequests(&f, field.NewPath("--unknown-requests"), overrides.UnknownRequests)
	burst := c.GardenClientConnection.Burst
	f.Check(burst >= 0, field.NewPath("gardenClientConnection", "burst"), burst, "must not be negative")
	c.check(&f)
	c.Server.ResourceAdmission.check(&f, field.NewPath("server", "resourceAdmissionConfiguration"))
	return f.Err("invalid configuration")
}

func checkMode(f *decode.Faults, path *field.Path, mode hardening.Mode) {
	decode.OneOf(f, path, cmp.Or(mode, hardening.Enforce), hardening.Audit, hardening.Enforce)
}

func checkUnknownRequests(f *decode.Faults, path *field.Path, answer string) {
	decode.OneOf(f, path, cmp.Or(answer, DenyUnknown), AllowUnknown, DenyUnknown)
}

func (s *Settings) check(f *decode.Faults) {
	checkUnknownRequests(f, field.NewPath("unknownRequests"), s.UnknownRequests)
	path, rules := field.NewPath("hardening"), hardening.Names()
	checkMode(f, path.Child("mode"), s.Hardening.Mode)
	for rule, mode := range s.Hardening.Rules {
		decode.OneOf(f, path.Child("rules"), rule, rules...)
		decode.OneOf(f, path.Child("rules").Key(string(rule)), mode, hardening.Audit, hardening.Enforce)
	}
	for i, exception := range s.Hardening.Exceptions {
		at := path.Child("exceptions").Index(i)
		decode.OneOf(f, at.Child("rule"), exception.Rule, rules...)
		f.Require(exception.User != "", at.Child("user"), "a user's name, in which * stands for any text")
	}
}

// check adds the path that Gardener reports where that is not the key's own, for those who search logs by it.
func (r ResourceAdmission) check(f *decode.Faults, path *field.Path) {
	reportedAs := func(path *field.Path) string { return " (Gardener reports this as " + path.String() + ")" }
	mode := *cmp.Or(r.OperationMode, new(ModeBlock))
	f.Check(mode == ModeBlock || mode == ModeLog, path.Child("operationMode"), mode,
		"must be block or log"+reportedAs(path.Child("mode")))
	for i, l := range r.Limits {
		at := path.Child("limits").Index(i)
		checkNames(f, at.Child("apiVersions"), l.APIVersions, reportedAs(at.Child("versions")))
		checkNames(f, at.Child("resources"), l.Resources, "")
		f.Require(len(l.APIGroups) > 0, at.Child("apiGroups"), `name at least one; "" is the core group and "*" is any`)
		f.Require(l.Size != nil || l.Count != nil, at, "a limit needs size, count or both")
		f.Check(l.Size == nil || l.Size.Sign() >= 0, at.Child("size"), l.Size, "must not be negative")
		f.Check(l.Count == nil || *l.Count >= 0, at.Child("count"), l.Count, "must not be negative")
	}
	for i, subject := range r.UnrestrictedSubjects {
		subject.check(f, path.Child("unrestrictedSubjects").Index(i))
	}
}

func checkNames(f *decode.Faults, path *field.Path, names []string, note string) {
	f.Require(len(names) > 0, path, `name at least one; "*" is any`+note)
	for i, name := range names {
		f.Require(name != "", path.Index(i), "must not be empty"+note)
	}
}

func (s Subject) check(f *decode.Faults, path *field.Path) {
	decode.OneOf(f, path.Child("kind"), s.Kind, "User", "Group", "ServiceAccount")
	f.Require(s.Name != "", path.Child("name"), `"*" is any`)
	switch s.Kind {
	case "ServiceAccount":
		f.Require(s.Namespace != "", path.Child("namespace"), "a ServiceAccount has one")
		f.Check(s.APIGroup == "", path.Child("apiGroup"), s.APIGroup, "must be empty for a ServiceAccount")
	case "User", "Group":
		f.Check(s.Namespace == "", path.Child("namespace"), s.Namespace, "must be empty for a "+s.Kind)
		decode.OneOf(f, path.Child("apiGroup"), cmp.Or(s.APIGroup, gardener.RBACGroup), gardener.RBACGroup)
	}
}
