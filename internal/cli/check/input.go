package check

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/admission"
)

type Options struct {
	Paths, OldPaths []string
	Stdin           io.Reader
	// Operation, if empty, is UPDATE for an object that has an old version, and else CREATE.
	Operation string
	// Namespace is for objects that have none.
	Namespace string
	// Who, if nil, is a review's own user, and else an ordinary one.
	Who *query.Identity
}

// Submission is the requests that files amount to.
type Submission struct {
	options    Options
	operation  admissionv1.Operation
	requests   []*submitted
	byIdentity map[string][]*submitted
	kinds      map[string]bool
	// encrypted are objects that cannot be judged.
	encrypted []*submitted
	skipped   int
	leftOut   []Omission
	// fromManifests says that the garden is no live one.
	fromManifests bool
}

type submitted struct {
	*admission.Request
	place    manifest.Document // without its JSON
	isReview bool
	// lacksNamespace says that the object should have a namespace, and has none.
	lacksNamespace bool
	// old and stored are its versions in --old and in the garden's manifests.
	old, stored []byte
}

// ReadSubmission fails if the files hold no object.
func ReadSubmission(options Options) (*Submission, error) {
	s := &Submission{options: options, operation: admissionv1.Operation(strings.ToUpper(options.Operation)),
		byIdentity: map[string][]*submitted{}, kinds: map[string]bool{}}
	switch s.operation {
	case "", admissionv1.Update:
	case admissionv1.Create, admissionv1.Delete:
		if len(options.OldPaths) > 0 {
			return nil, fmt.Errorf("--old is for UPDATE, not for %s", s.operation)
		}
	default:
		return nil, fmt.Errorf("the operation is CREATE, UPDATE or DELETE, not %q", options.Operation)
	}
	if err := manifest.Paths(options.Paths, options.Stdin, s.skip)(s.add); err != nil {
		return nil, err
	}
	if len(s.requests) == 0 {
		return nil, fmt.Errorf("no object to check is in %s%s", strings.Join(options.Paths, ", "),
			words.OrElse(strings.Join(omissionLines(s.leftOut), "\n"), "\n", ""))
	}
	return s, manifest.Paths(options.OldPaths, options.Stdin, nil)(s.addOld)
}

func (s *submitted) key() gardener.Key { return gardener.Key{Namespace: s.Namespace, Name: s.Name} }
func (s *submitted) describe() string  { return s.Kind.Kind + " " + s.key().String() }
func (s *submitted) identity() string  { return s.Kind.Group + " " + s.describe() }

// skip notes a part of the submitted files that is not checked.
func (s *Submission) skip(what, why string) { s.leftOut = append(s.leftOut, Omission{what, why, true}) }

// leaveOut notes what the verdicts lack of the garden or its settings.
func (s *Submission) leaveOut(what, why string) {
	if omission := (Omission{What: what, Why: why}); len(s.leftOut) == 0 || s.leftOut[len(s.leftOut)-1] != omission {
		s.leftOut = append(s.leftOut, omission)
	}
}

// isEncrypted finds a value that SOPS or a tool like it has encrypted.
var isEncrypted = regexp.MustCompile(`[:,\[]\s*"(ENC\[[A-Z0-9_]+,|\$ANSIBLE_VAULT;)`).Match

func (s *Submission) add(document manifest.Document) error {
	request, err := s.options.parse(document)
	switch {
	case isEncrypted(document.JSON):
		what := document.Position()
		if err == nil && request != nil && !strings.Contains(request.describe(), "ENC[") {
			what, s.encrypted = request.describe()+" in "+what, append(s.encrypted, request)
		}
		s.skipped++
		s.skip(what, "encrypted, as by SOPS; check the decrypted form")
		return nil
	case err != nil:
		return err
	case request == nil:
		s.skipped++
		s.skip(document.Position(), "no object, for lack of a kind or a name")
		return nil
	case document.MeantKind() != nil:
		s.skip(document.Position(), "a misspelt kind or apiVersion, which no rule applies to")
	case document.Type.Kind == "SealedSecret" || document.Type.Kind == "ExternalSecret":
		s.skip("the Secret that "+request.describe()+" stands for", "its values are encrypted or kept elsewhere")
	}
	if who := s.options.Who; who != nil {
		request.User, request.Groups = who.User, who.Groups
	}
	document.JSON = nil
	request.place = document
	s.requests, s.kinds[document.Type.Kind] = append(s.requests, request), true
	if request.Name != "" {
		s.byIdentity[request.identity()] = append(s.byIdentity[request.identity()], request)
	}
	return nil
}

func (s *Submission) addOld(document manifest.Document) error {
	old, err := s.options.parse(document)
	if isEncrypted(document.JSON) {
		s.skip("the old version in "+document.Position(), "encrypted, as by SOPS")
		return nil
	} else if old != nil && err == nil {
		for _, request := range s.byIdentity[old.identity()] {
			request.old = old.Object
		}
	}
	return err
}
