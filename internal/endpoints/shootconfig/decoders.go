package shootconfig

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/apis/apiserver"
	apiserverv1alpha1 "k8s.io/apiserver/pkg/apis/apiserver/v1alpha1"
	apiserverv1beta1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	"k8s.io/apiserver/pkg/apis/audit"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"example.com/garden-admission/internal/decode"
)

var (
	// auditDecoder gives the policy even when it reports unknown or repeated keys.
	auditDecoder     = codecs(serializer.EnableStrict, audit.AddToScheme, auditv1.AddToScheme).UniversalDecoder()
	apiserverDecoder = codecs(serializer.DisableStrict, apiserver.AddToScheme, apiserverv1alpha1.AddToScheme,
		apiserverv1beta1.AddToScheme).UniversalDecoder()
)

func codecs(strictness serializer.CodecFactoryOptionsMutator,
	types ...func(*runtime.Scheme) error) serializer.CodecFactory {
	scheme := runtime.NewScheme()
	for _, add := range types {
		utilruntime.Must(add(scheme))
	}
	return serializer.NewCodecFactory(scheme, strictness)
}

var errWrongKind = errors.New("its kind must be")

// as gives what a decoder has made, if it is of the wanted kind.
func as[Kind any](object runtime.Object) (*Kind, error) {
	if typed, isKind := any(object).(*Kind); isKind {
		return typed, nil
	}
	return nil, fmt.Errorf("%w %s", errWrongKind, reflect.TypeFor[Kind]().Name())
}

func parseConfiguration[Kind any](ctx context.Context, text []byte) (*Kind, error) {
	var object runtime.Object
	if err := decode.Document(ctx, text, func() (err error) {
		object, _, err = apiserverDecoder.Decode(text, nil, nil)
		return err
	}); err != nil {
		return nil, err
	}
	return as[Kind](object)
}
