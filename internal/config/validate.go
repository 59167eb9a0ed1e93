package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

func oneOf[T ~string](path *field.Path, value T, supported ...T) field.ErrorList {
	if slices.Contains(supported, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, string(value), supported)}
}

func emptyOrOneOf[T ~string](path *field.Path, value T, supported ...T) field.ErrorList {
	return oneOf(path, cmp.Or(value, supported[0]), supported...)
}

// alsoKnownAs adds the path that Gardener reports where that is not the key's own, for those who search logs by it.
func alsoKnownAs(path *field.Path, errs field.ErrorList) field.ErrorList {
	for _, err := range errs {
		err.Detail += " (Gardener reports this as " + path.String() + ")"
	}
	return errs
}

func (c *Config) validate() field.ErrorList {
	errs := slices.Concat(
		oneOf(field.NewPath("apiVersion"), c.APIVersion, APIVersion),
		oneOf(field.NewPath("kind"), c.Kind, Kind),
		oneOf(field.NewPath("logLevel"), c.LogLevel, "debug", "info", "error"),
		oneOf(field.NewPath("logFormat"), c.LogFormat, "json", "text"),
		c.Settings.validate(),
		c.Server.ResourceAdmission.validate(field.NewPath("server", "resourceAdmissionConfiguration")),
	)
	if burst := c.GardenClientConnection.Burst; burst < 0 {
		errs = append(errs, field.Invalid(field.NewPath("gardenClientConnection", "burst"), burst, "must not be negative"))
	}
	return errs
}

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

func (o Overrides) validate() field.ErrorList {
	return slices.Concat(
		emptyOrOneOf(field.NewPath("--hardening"), hardening.Mode(o.Hardening), hardening.Audit, hardening.Enforce),
		emptyOrOneOf(field.NewPath("--unknown-requests"), o.UnknownRequests, AllowUnknown, DenyUnknown))
}

func validateHardening(settings hardening.Settings, path *field.Path) field.ErrorList {
	errs := emptyOrOneOf(path.Child("mode"), settings.Mode, hardening.Audit, hardening.Enforce)
	for _, rule := range slices.Sorted(maps.Keys(settings.Rules)) {
		errs = append(errs, oneOf(path.Child("rules"), rule, hardening.Names()...)...)
		errs = append(errs,
			oneOf(path.Child("rules").Key(string(rule)), settings.Rules[rule], hardening.Audit, hardening.Enforce)...)
	}
	for i, exception := range settings.Exceptions {
		at := path.Child("exceptions").Index(i)
		if errs = append(errs, oneOf(at.Child("rule"), exception.Rule, hardening.Names()...)...); exception.User == "" {
			errs = append(errs, field.Required(at.Child("user"), "a user's name, in which * stands for any text"))
		}
	}
	return errs
}

func (r ResourceAdmission) validate(path *field.Path) (errs field.ErrorList) {
	if r.OperationMode != nil {
		errs = alsoKnownAs(path.Child("mode"), oneOf(path.Child("operationMode"), *r.OperationMode, ModeBlock, ModeLog))
	}
	for i, limit := range r.Limits {
		errs = append(errs, limit.validate(path.Child("limits").Index(i))...)
	}
	for i, subject := range r.UnrestrictedSubjects {
		errs = append(errs, subject.validate(path.Child("unrestrictedSubjects").Index(i))...)
	}
	return errs
}

func (l Limit) validate(path *field.Path) field.ErrorList {
	errs := slices.Concat(
		alsoKnownAs(path.Child("versions"), validateNames(l.APIVersions, path.Child("apiVersions"))),
		validateNames(l.Resources, path.Child("resources")),
	)
	if len(l.APIGroups) == 0 {
		errs = append(errs, field.Required(path.Child("apiGroups"), `name at least one; "" is the core group and "*" is any`))
	}
	if l.Size == nil && l.Count == nil {
		errs = append(errs, field.Required(path, "a limit needs size, count or both"))
	}
	if l.Size != nil && l.Size.Sign() < 0 {
		errs = append(errs, field.Invalid(path.Child("size"), l.Size.String(), "must not be negative"))
	}
	if l.Count != nil && *l.Count < 0 {
		errs = append(errs, field.Invalid(path.Child("count"), *l.Count, "must not be negative"))
	}
	return errs
}

func validateNames(names []string, path *field.Path) (errs field.ErrorList) {
	if len(names) == 0 {
		errs = append(errs, field.Required(path, `name at least one; "*" is any`))
	}
	for i, name := range names {
		if name == "" {
			errs = append(errs, field.Required(path.Index(i), "must not be empty"))
		}
	}
	return errs
}

func (s Subject) validate(path *field.Path) field.ErrorList {
	errs := oneOf(path.Child("kind"), s.Kind, "User", "Group", "ServiceAccount")
	if s.Name == "" {
		errs = append(errs, field.Required(path.Child("name"), `"*" is any`))
	}
	switch s.Kind {
	case "ServiceAccount":
		if s.Namespace == "" {
			errs = append(errs, field.Required(path.Child("namespace"), "a ServiceAccount has one"))
		}
		if s.APIGroup != "" {
			errs = append(errs, field.Invalid(path.Child("apiGroup"), s.APIGroup, "must be empty for a ServiceAccount"))
		}
	case "User", "Group":
		if s.Namespace != "" {
			errs = append(errs, field.Invalid(path.Child("namespace"), s.Namespace, "must be empty for a "+s.Kind))
		}
		errs = append(errs, emptyOrOneOf(path.Child("apiGroup"), s.APIGroup, gardener.RBACGroup)...)
	}
	return errs
}
